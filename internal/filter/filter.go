// Package filter evaluates expr-lang conditions over encoded rows.
//
// Cells are text, so every comparison goes through compare, which reads text as
// whatever the other side is and fails if it cannot. Logic and tests run as closures
// over the cells. Only operands that compute something, such as len(name), run on
// expr's virtual machine, and their results are remembered. A test inside such an
// operand calls back to a closure, so it means the same wherever it stands.
package filter

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Filter is a compiled condition.
type Filter struct {
	source   string
	columns  []column
	root     func() condition
	volatile bool
	reads    []int
}

// cells is a row with the bounds of its cells.
type cells struct {
	row  row.Row
	ends []int32
	// arguments are the operands that the virtual machine passes to a test.
	arguments []scalar
}

func (c *cells) encoded(i int) []byte { return c.row[c.ends[i]-c.ends[0] : c.ends[i+1]-c.ends[0]-1] }

// A condition or operand keeps buffers, so each goroutine makes its own.
type (
	condition func(*cells) (bool, error)
	operand   func(*cells) (*scalar, error)
)

// Compile checks a condition against a schema. Types, if not nil, has the type
// as which each column is read; a column whose entry is text keeps its own.
func Compile(source string, schema *arrow.Schema, types []value.Type) (*Filter, error) {
	f := &Filter{source: source, columns: make([]column, schema.NumFields())}
	for i, field := range schema.Fields() {
		f.columns[i] = column{field: field, index: i, Kind: value.KindOf(field)}
		if types != nil && types[i].Kind != value.Text {
			f.columns[i].Type = types[i]
		}
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, f.wrap(syntaxError(source, err))
	}
	r := resolver{columns: names.Of(schema), now: time.Now()}
	if err := r.resolve(&tree.Node); err != nil {
		return nil, f.wrap(err)
	}
	f.volatile, f.reads = r.usesNow, columnsOf(tree.Node)
	f.root, err = f.condition(tree.Node)
	if err != nil {
		return nil, f.wrap(err)
	}
	return f, nil
}

// Volatile reports whether the condition calls now, so that a row can start or
// stop matching without being touched. The time is fixed by Compile.
func (f *Filter) Volatile() bool { return f.volatile }

// Reads returns the positions of the columns that the condition names.
func (f *Filter) Reads() []int { return f.reads }

// Matcher returns the condition as a function for one goroutine. Ends has an
// entry more than r has cells, and cell i is
// r[ends[i]-ends[0] : ends[i+1]-ends[0]-1].
func (f *Filter) Matcher() func(r row.Row, ends []int32) (bool, error) {
	test, c := f.root(), new(cells)
	return func(r row.Row, ends []int32) (bool, error) {
		c.row, c.ends = r, ends
		ok, err := test(c)
		if err != nil {
			return false, f.wrap(err)
		}
		return ok, nil
	}
}

func (f *Filter) wrap(err error) error {
	if e, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(e.Message) // Its snippet would show the rewritten tree.
	}
	return fmt.Errorf("in the expression `%s`: %w", f.source, err)
}

// columnAt returns the column that a resolved node is, if it is one.
func (f *Filter) columnAt(n ast.Node) (column, bool) {
	if i, ok := columnIndex(n); ok {
		return f.columns[i], true
	}
	return column{}, false
}

var sqlSpelling = regexp.MustCompile(`(^|[^=!<>])=([^=]|$)|<>|\b(AND|OR|NOT|IN)\b|(?i)\b(is|like|between)\b`)

// adjacentNames finds two words in a row, of which the second is where parsing failed.
func adjacentNames(source string, failedAt int) bool {
	text := []rune(source)
	if failedAt <= 0 || failedAt >= len(text) || !unicode.IsLetter(text[failedAt]) {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(string(text[:failedAt])))
	return unicode.IsLetter(last) || unicode.IsDigit(last)
}

func syntaxError(source string, err error) error {
	e, ok := errors.AsType[*file.Error](err)
	if !ok {
		return err
	}
	text := fmt.Sprintf("%s at character %d", e.Message, e.From+1)
	if sqlSpelling.MatchString(source) {
		text += `; this is not SQL, so write as in: a == "x" and b != nil and c in [1, 2] and d startsWith "y"`
	} else if adjacentNames(source, e.From) {
		text += `; a column whose name has spaces is written $env["first name"]`
	}
	return errors.New(text)
}
