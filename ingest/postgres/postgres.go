// Package postgres reads a table or query from PostgreSQL.
package postgres

import (
	"context"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/table"
	"github.com/keydiff/keydiff/internal/database/postgres"
	"github.com/keydiff/keydiff/internal/tablescan"
)

// Options is that of every database source. The zero value reads a whole table.
type Options = table.Options

// Open starts a snapshot of a URL such as "postgres://user@host/db#people".
// The source can be read once, and releasing it closes the connection.
func Open(ctx context.Context, url string, o Options) (engine.Source, error) {
	server, err := postgres.Server(url)
	if err != nil {
		return nil, err
	}
	return tablescan.Open(ctx, server, o)
}
