// Package database holds what every database has in common: its URL, its
// columns and a small connection interface. Package tablescan makes a source
// of a connection and target/table a target; the packages below this one each
// implement the interfaces with one driver.
package database

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

// ConnectTimeout limits connecting, unless the URL sets a limit of its own.
const ConnectTimeout = 30 * time.Second

// Server is a database that can be connected to.
type Server[C Conn] struct {
	// Name is its URL without user, password, parameters or table.
	Name string
	// Table is the URL's fragment, or empty.
	Table string
	// Classed is set if each value has a Class of its own.
	Classed bool
	Connect func(context.Context) (C, error)
}

// Conn is one connection, for one goroutine at a time.
type Conn interface {
	Dialect
	// Resolve returns the SQL for the table that a URL's fragment names, which
	// need not exist.
	Resolve(ctx context.Context, table string) (string, error)
	// Snapshot starts a transaction that cannot write and, where the database
	// allows, sees one state of the data. It lasts until Close.
	Snapshot(ctx context.Context) error
	// Describe returns the columns of a query without reading its rows.
	Describe(ctx context.Context, query string) ([]Column, error)
	// Query starts a query. Its rows must be closed before the next call.
	Query(ctx context.Context, query string) (Rows, error)
	// Identify tells this copy of the database from its replicas.
	Identify(ctx context.Context) (Identity, error)
	// Close rolls back whatever is not committed.
	Close() error
}

// Pinner is a Conn whose snapshot alone does not make sure of a query's rows.
type Pinner interface {
	// Pin follows Snapshot, and may start it again. It keeps the query's tables
	// as they are, and reports whether row security may hide some of their rows.
	Pin(ctx context.Context, query string) (hidden bool, err error)
	// Replaced reports whether a table that has been used since Snapshot is no longer
	// the snapshot's. That can still happen to one that only a function reads.
	Replaced(ctx context.Context) (bool, error)
}

// Lister is a Conn in which SELECT * may leave columns out.
type Lister interface {
	// AllColumns returns the select list for a table as Resolve spelt it.
	AllColumns(ctx context.Context, table string) (string, error)
}

// Dialect spells the pieces of SQL on which databases differ.
type Dialect interface {
	// Quote makes any text a name.
	Quote(name string) string
	// TimeLiteral spells an instant for comparison with a date or time column.
	TimeLiteral(c Column, t time.Time) string
	// Now is the server's current time.
	Now() string
}

// Rows is the result of a query.
type Rows interface {
	// Next returns the cells of the next row, valid until the next call, or
	// io.EOF. NULL is nil, and other cells are in a usual spelling of their type.
	Next() ([][]byte, error)
	// Close may cost the connection if rows are left unread.
	Close() error
}

// Identity fills the fields of engine.Cutoff that have the same names.
type Identity struct {
	Instance, Log string
	Offset        uint64
}

// All returns the rows of a small query, with NULL as the empty string.
func All(ctx context.Context, conn Conn, query string) ([][]string, error) {
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	var all [][]string
	err = Each(rows, func(cells [][]byte) error {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = string(cell)
		}
		all = append(all, texts)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Each passes the cells of every row to visit, and closes the rows.
func Each(rows Rows, visit func(cells [][]byte) error) error {
	defer rows.Close()
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(cells)
		}
		if err != nil {
			return err
		}
	}
}

// One returns the first cell of a small query, or "" if it is NULL or missing.
func One(ctx context.Context, conn Conn, query string) (string, error) {
	all, err := All(ctx, conn, query)
	if len(all) == 0 {
		return "", err
	}
	return all[0][0], nil
}

// Enclose puts text between two marks, and doubles those inside it.
func Enclose(mark, text string) string {
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

// Subquery wraps a user's query, which may end in a comment, in parentheses.
func Subquery(query string) string { return "(" + query + "\n)" }

// List joins what spell makes of each item with commas.
func List[T any](items []T, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = spell(item)
	}
	return strings.Join(parts, ", ")
}

// QuoteTable quotes each part of a name such as "schema.table".
func QuoteTable(d Dialect, table string) (string, error) {
	parts, err := SplitName(table)
	for i, part := range parts {
		parts[i] = d.Quote(part)
	}
	return strings.Join(parts, "."), err
}

// Disclose is the inverse of Enclose.
func Disclose(enclosed string) string {
	mark := enclosed[:1]
	return strings.ReplaceAll(enclosed[1:len(enclosed)-1], mark+mark, mark)
}
