package database

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/keydiff/keydiff/row"
)

// Session is a connection that can write one table. It runs statements, and
// package table decides which.
type Session interface {
	Conn
	Waiter
	Exec(ctx context.Context, statement string) error
	// Inspect describes a table as Resolve spelt it, or returns nil if it is
	// missing.
	Inspect(ctx context.Context, table string) (*Table, error)
	// Create makes the table, with an index on the key, and commits.
	Create(ctx context.Context, table string, columns []Column, key []int) error
	// Foresee returns columns as Create would make them.
	Foresee(ctx context.Context, columns []Column) ([]Column, error)
	// Lock waits to become the one writer of a scope of a table, which need not
	// exist, and stays that until Close. The session is then of no other use.
	// Calling it again fails if the lock has been lost.
	Lock(ctx context.Context, table, scope string) error

	// Holds is the condition that the SQL for a column is exactly the text,
	// whatever its collation.
	Holds(c Column, sql, text string) string
	// Given is the SQL for a statement's cell of Plan.Columns[at].
	Given(at int) string

	// Begin starts a transaction, once any other with the same Plan.Lock has
	// ended: the one whose commit reply was lost may still be running.
	Begin(ctx context.Context, p *Plan) error
	// Select passes each the List cells of every matching row, with the position
	// of the given row that it matches. The cells last until each returns.
	Select(ctx context.Context, s Statement, each func(given int, cells [][]byte)) error
	// Insert adds the given rows, in their order. Where that is quicker than looking
	// them up, it then passes each the List cells of the table's newest rows, which are
	// mostly those and mostly in that order.
	Insert(ctx context.Context, s Statement, each func(cells [][]byte)) error
	// Where Table.Returns is set, Update and Delete pass each what Select would of the
	// rows that they write, as they leave them.
	Update(ctx context.Context, s Statement, each func(given int, cells [][]byte)) error
	Delete(ctx context.Context, s Statement, each func(given int, cells [][]byte)) error
	// Cast passes each what Plan.Columns[at] would make of rows of one cell, and
	// writes nothing to the table. Without limits, the server only respells them.
	Cast(ctx context.Context, at int, rows []row.Row, limits bool, each func(given int, cells [][]byte)) error
	// Check fails if a deferred constraint would fail the commit.
	Check(ctx context.Context) error
	Commit(ctx context.Context) error
}

// Sequencer is a Session whose explicit values do not advance a Column.Sequence.
type Sequencer interface {
	// Advance moves a sequence past these values, if it is not there yet.
	Advance(ctx context.Context, sequence string, least, greatest int64) error
}

// Plan is what a run reads and writes.
type Plan struct {
	// Table is the table's name as SQL.
	Table string
	// Columns may have a column twice, for its old value and its new. Written holds
	// the positions of those that get new values.
	Columns []Column
	Written []int
	// Key holds the positions in Columns of the key and the scope, and Indexed is
	// set if an index leads to a key's rows.
	Key     []int
	Indexed bool
	// Lock identifies the table and scope. It is 0 in a dry run.
	Lock int64
	// ReadOnly is set for a transaction that leaves the table as it is.
	ReadOnly bool
}

// Statement is one thing to do for each of some given rows. Its numbers are
// positions in Plan.Columns, and the table is called t.
type Statement struct {
	// Rows have a cell for each of Columns, as the column takes it.
	Columns []int
	Rows    []row.Row
	// A row of the table matches a given row if it equals it in the Match columns,
	// under the column's own collation, is NULL in the Null columns, and meets the
	// condition Also, if there is one.
	Match, Null []int
	Also        string
	// Seeks is set if an index leads to the matching rows.
	Seeks bool
	// List is what to select, and Lock makes others wait for the selected rows.
	List []int
	Lock bool
	// Set is what to update, and ends Columns.
	Set []int
	// One stops at the first row that matches. It needs Table.Singles.
	One bool
}

// SQL returns Columns[at] without the table's name.
func (p *Plan) SQL(d Dialect, at int) string { return p.Columns[at].SQL(d) }

// Names lists columns.
func (p *Plan) Names(d Dialect, columns []int) string {
	return List(columns, func(at int) string { return p.SQL(d, at) })
}

// Where is the condition that a row matches. given spells a given row's cell.
func (p *Plan) Where(d Dialect, s Statement, given func(at int) string) string {
	var terms []string
	for _, at := range s.Match {
		terms = append(terms, p.SQL(d, at)+" = "+given(at))
	}
	for _, at := range s.Null {
		terms = append(terms, p.SQL(d, at)+" IS NULL")
	}
	if s.Also != "" {
		terms = append(terms, s.Also)
	}
	return strings.Join(terms, " AND ")
}

// Assignments is the SET list of an update.
func (p *Plan) Assignments(d Dialect, s Statement, given func(at int) string) string {
	return List(s.Set, func(at int) string { return p.SQL(d, at) + " = " + given(at) })
}

// EachNumbered reads and closes rows that start with a number, and passes each
// that number less first, and the other cells.
func EachNumbered(rows Rows, first int, each func(given int, cells [][]byte)) error {
	return Each(rows, func(cells [][]byte) error {
		number, err := strconv.Atoi(string(cells[0]))
		if err == nil {
			each(number-first, cells[1:])
		}
		return err
	})
}

// Fault is a kind of failure.
type Fault uint8

const (
	// Fatal faults end the run.
	Fatal Fault = iota
	// Rejected faults are caused by some row's own values.
	Rejected
	// Conflict faults are caused by a row's values together with other rows.
	Conflict
	// Transient faults may pass, on a new connection.
	Transient
	// Locked faults are waits that reached their limit.
	Locked
)

// ErrRolledBack means that a refusal took the whole transaction with it.
var ErrRolledBack = errors.New("the transaction was rolled back")

// Disconnected reports whether err is a failure of the network.
func Disconnected(err error) bool {
	_, ok := errors.AsType[net.Error](err)
	return ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
