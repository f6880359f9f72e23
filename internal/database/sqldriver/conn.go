// Package sqldriver reads through any database/sql driver. It uses the driver's
// own interfaces, as database/sql would copy every cell and could swap the
// connection.
package sqldriver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// Type is what a driver says of a column.
type Type struct {
	Name             string
	Precision, Scale int
	// Result and Index are the driver's rows and the column's place in them.
	Result driver.Rows
	Index  int
}

// Reading is how a column is read.
type Reading struct {
	database.Column
	// Bytes, if set, appends the text for a cell that comes as bytes.
	Bytes func(dst, raw []byte) []byte
	// Refusal, if set, says why the column cannot be read faithfully, and Check does so
	// for a cell.
	Refusal error
	Check   func(cell []byte) error
}

// Conn supplies the part of a database.Conn that does not depend on the dialect.
type Conn struct {
	driver  driver.Conn
	reading func(name string, t Type) Reading
}

// Connect opens one connection, whose columns are read as reading says.
func Connect(ctx context.Context, connector driver.Connector, reading func(name string, t Type) Reading) (*Conn, error) {
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &Conn{driver: conn, reading: reading}, nil
}

// Driver returns the driver's connection.
func (c *Conn) Driver() driver.Conn { return c.driver }

// Begin starts a transaction that lasts until Close.
func (c *Conn) Begin(ctx context.Context, o driver.TxOptions) error {
	beginner, ok := c.driver.(driver.ConnBeginTx)
	if !ok {
		return errors.ErrUnsupported
	}
	_, err := beginner.BeginTx(ctx, o)
	return err
}

// Query prepares the query, which makes some servers send values in binary, and
// so in full.
func (c *Conn) Query(ctx context.Context, query string) (database.Rows, error) {
	return c.query(ctx, query)
}

func (c *Conn) query(ctx context.Context, query string) (*rows, error) {
	statement, err := c.driver.Prepare(query)
	if err != nil {
		return nil, err
	}
	querier, ok := statement.(driver.StmtQueryContext)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	ctx, cancel := context.WithCancel(ctx)
	result, err := querier.QueryContext(ctx, nil)
	if err != nil {
		cancel()
		_ = statement.Close()
		return nil, err
	}
	r := &rows{statement: statement, result: result, cancel: cancel, text: []byte{}}
	for i, name := range result.Columns() {
		t := Type{Result: result, Index: i}
		if named, ok := result.(driver.RowsColumnTypeDatabaseTypeName); ok {
			t.Name = named.ColumnTypeDatabaseTypeName(i)
		}
		if sized, ok := result.(driver.RowsColumnTypePrecisionScale); ok {
			precision, scale, _ := sized.ColumnTypePrecisionScale(i)
			t.Precision, t.Scale = int(precision), int(scale)
		}
		reading := c.reading(name, t)
		if reading.Bytes == nil && reading.Kind() == value.Binary {
			reading.Bytes = value.AppendBinary
		}
		r.columns, r.kinds = append(r.columns, reading), append(r.kinds, reading.Kind())
	}
	r.values, r.cells = make([]driver.Value, len(r.columns)), make([][]byte, len(r.columns))
	return r, nil
}

// Columns runs a query that has no rows, for its columns.
func (c *Conn) Columns(ctx context.Context, query string) ([]database.Column, error) {
	r, err := c.query(ctx, query)
	if err != nil {
		return nil, err
	}
	columns := make([]database.Column, len(r.columns))
	for i, reading := range r.columns {
		columns[i] = reading.Column
		if reading.Refusal != nil {
			return nil, errors.Join(fmt.Errorf("column %q %w", reading.Name, reading.Refusal), r.Close())
		}
	}
	_, err = r.Next()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return columns, errors.Join(err, r.Close())
}

// Close implements database.Conn.
func (c *Conn) Close() error { return c.driver.Close() }
