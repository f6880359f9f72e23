// Package postgres keeps a PostgreSQL table equal to a source.
package postgres

import (
	"github.com/keydiff/keydiff/internal/database/postgres"
	"github.com/keydiff/keydiff/target/table"
)

// Options is that of every database target.
type Options = table.Options

// Target is an engine.ReadableTarget that commits each batch in a transaction.
// Its Close method disconnects, and discards whatever is not committed.
type Target = table.Target

// New returns the target for a URL such as "postgres://user@host/db#people".
// It connects when the engine opens it, and creates a missing table with the
// first batch.
func New(url string, o Options) (*Target, error) {
	server, err := postgres.Server(url)
	if err != nil {
		return nil, err
	}
	return table.New(server, o)
}
