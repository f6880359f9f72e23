package writing

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/row"
)

// Session is a connection that can write one table. Rows have a cell for each
// of Plan.Columns and keys one for each of Plan.Key, in the text forms of their
// columns' kinds. The keys or rows of one call agree in which key parts are NULL.
type Session interface {
	database.Conn
	Exec(ctx context.Context, statement string) error
	// Inspect describes a table as Resolve spelt it, or returns nil if it is
	// missing.
	Inspect(ctx context.Context, table string) (*Table, error)
	// Create makes the table, with an index on the key, and commits.
	Create(ctx context.Context, table string, columns []database.Column, key []int) error
	// Equal is the condition that a column of table t holds exactly the text,
	// whatever its collation.
	Equal(c database.Column, text string) string

	// Begin starts a transaction, once any other with the same Plan.Lock has
	// ended: the one whose commit reply was lost may still be running.
	Begin(ctx context.Context, p *Plan) error
	Insert(ctx context.Context, rows []row.Row) error
	// Update overwrites the rows that have these rows' keys, and counts them.
	Update(ctx context.Context, rows []row.Row, null []bool) (int64, error)
	Delete(ctx context.Context, keys []row.Row, null []bool) error
	// Count says how many rows each key has.
	Count(ctx context.Context, keys []row.Row, null []bool) ([]int, error)
	// Check fails if a deferred constraint would fail the commit.
	Check(ctx context.Context) error
	Commit(ctx context.Context) error

	// Classify says what an error of this session, or of connecting, calls for.
	Classify(err error) Fault
}

// Fault is a kind of failure.
type Fault uint8

const (
	// Fatal faults end the run.
	Fatal Fault = iota
	// Rejected faults are caused by some row's values.
	Rejected
	// Transient faults may pass, on a new connection.
	Transient
)

// Table describes a table that exists.
type Table struct {
	Columns []database.Column
	// Indexes are those that cover every row.
	Indexes []Index
}

// Index lists an index's columns, with "" for an expression.
type Index struct {
	Columns []string
	Unique  bool
}

// IndexesOf gathers indexes from a catalog's rows of index name, "1" if it is
// unique, and column name, in order.
func IndexesOf(rows [][]string) []Index {
	var indexes []Index
	for i, r := range rows {
		if i == 0 || r[0] != rows[i-1][0] {
			indexes = append(indexes, Index{Unique: r[1] == "1"})
		}
		last := &indexes[len(indexes)-1]
		last.Columns = append(last.Columns, r[2])
	}
	return indexes
}

// Plan is what a run writes.
type Plan struct {
	// Table is the table's name as SQL.
	Table   string
	Columns []database.Column
	// Key holds positions in Columns: the key columns, then those of the scope.
	// Rest holds the others.
	Key, Rest []int
	// Indexed is set if an index leads to a key's rows, and Unique if a key
	// without NULL parts can have only one.
	Indexed, Unique bool
	// Lock identifies the table and scope.
	Lock int64
}

// Names lists all the columns, quoted.
func (p *Plan) Names(d database.Dialect) string {
	return database.List(p.Columns, func(c database.Column) string { return d.Quote(c.Name) })
}

// Match is the condition that a row of table t has a key. It asks equal for the
// part of it that compares key part i, which is Columns[at], unless that is NULL.
func (p *Plan) Match(d database.Dialect, null []bool, equal func(i, at int) string) string {
	terms := make([]string, len(p.Key))
	for i, at := range p.Key {
		if null[i] {
			terms[i] = "t." + d.Quote(p.Columns[at].Name) + " IS NULL"
		} else {
			terms[i] = equal(i, at)
		}
	}
	return strings.Join(terms, " AND ")
}

// Tally reads rows of a key's position and its count, and returns
// the counts of all n keys.
func Tally(rows database.Rows, n int) ([]int, error) {
	defer rows.Close()
	counts := make([]int, n)
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return counts, nil
		} else if err != nil {
			return nil, err
		}
		at, badPosition := strconv.Atoi(string(cells[0]))
		count, badCount := strconv.Atoi(string(cells[1]))
		if err := errors.Join(badPosition, badCount); err != nil {
			return nil, err
		}
		counts[at] = count
	}
}

// Disconnected reports whether err is a failure of the network.
func Disconnected(err error) bool {
	_, ok := errors.AsType[net.Error](err)
	return ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
