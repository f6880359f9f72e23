package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/keydiff/keydiff/engine"
)

// FTS5 finds a document quickly only by its rowid, so keys maps keys to those.
const tables = `
	CREATE TABLE IF NOT EXISTS keys (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);
	CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(body)`

// index is an engine.Target that keeps a document for each key, with the text
// of all the key's rows.
type index struct {
	db *sql.DB
	tx *sql.Tx
}

func openIndex(ctx context.Context, dir string) (*index, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	db, err := driver.Open(filepath.Join(dir, "index.db"), fts5.Register)
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, tables); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &index{db: db}, nil
}

// Open says whether the index has documents, so that the engine can refuse a
// list that has outlived its index, or an index that has lost its list.
func (x *index) Open(ctx context.Context, _ engine.Layout) (engine.TargetInfo, error) {
	info := engine.TargetInfo{ID: "fulltext", Contents: engine.Empty}
	var occupied bool
	err := x.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM keys)`).Scan(&occupied)
	if occupied {
		info.Contents = engine.Occupied
	}
	return info, err
}

// Write stages a batch. After a crash the engine sends keys again, so each
// statement is safe to repeat.
func (x *index) Write(ctx context.Context, batch *engine.Batch) (_ []engine.Rejection, err error) {
	if x.tx, err = x.db.BeginTx(ctx, nil); err != nil {
		return nil, err
	}
	for _, change := range batch.Changes {
		if change.Op == engine.Deleted {
			err = x.remove(ctx, change.Key.String())
		} else {
			err = x.put(ctx, change.Key.String(), change.Rows)
		}
		if err != nil {
			return nil, errors.Join(err, x.tx.Rollback())
		}
	}
	return nil, nil
}

func (x *index) remove(ctx context.Context, key string) error {
	if _, err := x.tx.ExecContext(ctx, `DELETE FROM words WHERE rowid = (SELECT id FROM keys WHERE key = ?)`, key); err != nil {
		return err
	}
	_, err := x.tx.ExecContext(ctx, `DELETE FROM keys WHERE key = ?`, key)
	return err
}

func (x *index) put(ctx context.Context, key string, rows []engine.Row) error {
	var cells [][]byte
	for _, r := range rows {
		cells = r.Cells(cells)
	}
	if _, err := x.tx.ExecContext(ctx, `INSERT OR IGNORE INTO keys (key) VALUES (?)`, key); err != nil {
		return err
	}
	_, err := x.tx.ExecContext(ctx, `REPLACE INTO words (rowid, body) VALUES ((SELECT id FROM keys WHERE key = ?), ?)`,
		key, string(bytes.Join(cells, []byte(" "))))
	return err
}

// Commit makes the batch durable. Only then does the hash list advance.
func (x *index) Commit(context.Context) error { return x.tx.Commit() }

// Close closes the database.
func (x *index) Close() error { return x.db.Close() }
