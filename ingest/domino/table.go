package domino

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/multi"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/tempfile"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// maxColumns is far more than Domino allows in a view.
const maxColumns = 4096

// column is a column of the view, and where its cells are in the file.
type column struct {
	name   string
	number int
	slot   int // -1 if it has no cells
}

// table holds a view's documents in a file, because its columns are known only
// after the last entry. A saved row is a length, the UNID and a cell for each
// column seen so far.
type table struct {
	name    string
	file    *os.File
	buffer  *bufio.Writer
	rows    int
	columns []*column
	byName  map[string]*column
	encoded row.Row

	schema *arrow.Schema
	chosen []*column
}

func newTable(name, dir string) (*table, error) {
	f, err := tempfile.Create(dir)
	if err != nil {
		return nil, err
	}
	return &table{name: name, file: f, buffer: bufio.NewWriter(f), byName: map[string]*column{}}, nil
}

func (t *table) close() { _ = t.file.Close() }

func (t *table) column(c *cell) (*column, error) {
	name, number := c.Name, len(t.columns)
	if c.Number != nil {
		number = *c.Number
		name = cmp.Or(name, fmt.Sprint(number+1))
	}
	known := t.byName[name]
	switch {
	case name == "":
		return nil, fmt.Errorf("%w: an entrydata has neither name nor columnnumber", errNotView)
	case known != nil && c.Number != nil && known.number != number:
		return nil, fmt.Errorf("columns %d and %d are both named %q; give each its own programmatic name", known.number, number, name)
	case known != nil:
		return known, nil
	case len(t.columns) == maxColumns:
		return nil, fmt.Errorf("the view has more than %d columns", maxColumns)
	}
	known = &column{name: name, number: number, slot: len(t.columns) + 1}
	t.columns, t.byName[name] = append(t.columns, known), known
	return known, nil
}

// add saves a document. A categorised column has its value only in the
// categories above it, a level in each.
func (t *table) add(document *entry, categories []*entry) error {
	cells := make(map[*column][]string, len(document.Cells))
	for _, e := range append(slices.Clip(categories), document) {
		for i := range e.Cells {
			if e != document && !e.Cells[i].Category {
				continue
			}
			c, err := t.column(&e.Cells[i])
			if err != nil {
				return fmt.Errorf("entry %v: %w", e.Position, err)
			}
			switch own := values(nil, e.Cells[i].Items); {
			case len(own) == 0:
			case e == document:
				cells[c] = own
			default:
				cells[c] = []string{strings.Join(append(cells[c], own...), `\`)}
			}
		}
	}
	r := row.Append(t.encoded[:0], document.UNID)
	for _, c := range t.columns {
		var texts [][]byte
		for _, text := range cells[c] {
			texts = append(texts, []byte(text))
		}
		r, _ = multi.Append(r, texts, value.Embedder(value.Text)) // Any text will embed.
	}
	t.encoded = r
	if len(r) > row.MaxSize {
		return fmt.Errorf("entry %v is larger than %d MiB", document.Position, row.MaxSize>>20)
	}
	t.rows++
	_, _ = t.buffer.Write(binary.AppendUvarint(t.buffer.AvailableBuffer(), uint64(len(r)))) // The next Write reports it.
	_, err := t.buffer.Write(r)
	return err
}

// all returns the view's columns in its order, with those that the options add.
func (t *table) all(o Options) []*column {
	columns := slices.SortedStableFunc(slices.Values(t.columns), func(a, b *column) int { return cmp.Compare(a.number, b.number) })
	for _, name := range slices.Concat(o.Key, o.Columns) {
		switch {
		case names.Match([]string{name}, namesOf(columns))[0] >= 0:
		case strings.TrimPrefix(names.Fold(name), "@") == "unid":
			columns = slices.Insert(columns, 0, &column{name: name})
		case slices.Contains(o.Columns, name):
			columns = append(columns, &column{name: name, slot: -1})
		}
	}
	return columns
}

func namesOf(columns []*column) []string {
	out := make([]string, len(columns))
	for i, c := range columns {
		out[i] = c.name
	}
	return out
}

// choose sets the columns that a scan gives.
func (t *table) choose(columns []*column) {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = multi.Field(c.name, value.Text)
	}
	t.chosen, t.schema = columns, arrow.NewSchema(fields, nil)
}
