// Command fulltext keeps a SQLite full-text index in step with a dump, through
// a Target of its own, and searches it.
//
//	go run ./examples/fulltext update index examples/monday.csv order_id
//	go run ./examples/fulltext update index examples/tuesday.csv order_id
//	go run ./examples/fulltext search index 'desk OR cable'
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "fulltext:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	switch {
	case len(args) == 4 && args[0] == "update":
		s, err := update(ctx, args[1], args[2], strings.Split(args[3], ","))
		if err == nil {
			fmt.Printf("%d added, %d changed, %d deleted, %d unchanged\n", s.Added, s.Changed, s.Deleted, s.Unchanged)
		}
		return err
	case len(args) == 3 && args[0] == "search":
		keys, err := search(ctx, args[1], args[2])
		for _, key := range keys {
			fmt.Println(key)
		}
		return err
	}
	return errors.New("usage: fulltext update DIR DUMP KEY, or fulltext search DIR QUERY")
}

// update brings the index in dir up to date. The hash list lives beside it.
func update(ctx context.Context, dir, dump string, key []string) (engine.Summary, error) {
	list, err := engine.Open(filepath.Join(dir, "state"), engine.Options{Key: key})
	if err != nil {
		return engine.Summary{}, err
	}
	defer list.Close()
	source, err := ingest.Open(ctx, dump, ingest.Options{Key: key})
	if err != nil {
		return engine.Summary{}, err
	}
	defer source.Release()
	target, err := openIndex(ctx, dir)
	if err != nil {
		return engine.Summary{}, err
	}
	defer target.Close()
	return list.Sync(ctx, source, target)
}

// search returns the keys that match an FTS5 query, best first.
func search(ctx context.Context, dir, query string) (keys []string, err error) {
	x, err := openIndex(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer x.Close()
	rows, err := x.db.QueryContext(ctx, `SELECT key FROM words JOIN keys ON id = words.rowid WHERE words MATCH ? ORDER BY rank`, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var key string
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}
