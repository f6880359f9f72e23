// Package sqlite reads a table or query from SQLite.
package sqlite

import (
	"context"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/table"
	"github.com/keydiff/keydiff/internal/database/sqlite"
	"github.com/keydiff/keydiff/internal/tablescan"
)

// Options is that of every database source. The zero value reads a whole table.
type Options = table.Options

// Open starts a snapshot of a URL such as "sqlite:people.db#people".
// The source can be read once, and releasing it closes the connection.
func Open(ctx context.Context, url string, o Options) (engine.Source, error) {
	server, err := sqlite.Server(url)
	if err != nil {
		return nil, err
	}
	return tablescan.Open(ctx, server, o)
}
