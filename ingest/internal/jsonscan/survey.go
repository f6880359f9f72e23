package jsonscan

import (
	"cmp"
	"container/list"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// MaxKeys bounds the size of a row of NULLs, which a line of two bytes can bring.
const MaxKeys = 10_000

var errTooManyKeys = fmt.Errorf("the objects have more than %d different keys, which is the limit; each key is a column", MaxKeys)

// Key is a key of a text's objects, with the kinds of value that it has.
type Key struct {
	Name  string
	Kinds Kinds
	// After is the key before it, if any, in the first object that has it.
	After string
}

// surveyor is a parser whose rows are news: a key's kinds, its name and the
// name before it.
type surveyor struct {
	Framing
	scanner
	block   *feed.Block
	scratch row.Row
}

// NewSurveyor returns the parser of a source for Survey.
func NewSurveyor(f Framing) text.Parser {
	s := &surveyor{Framing: f}
	byName := map[string]*column{}
	s.lookup = func(key []byte) (*column, error) {
		c := byName[string(key)]
		if c == nil {
			if len(byName) == MaxKeys {
				return nil, errTooManyKeys
			}
			c = &column{name: string(key)}
			c.next.after = c.name
			byName[c.name] = c
		}
		return c, nil
	}
	s.noted = func(c *column, after string) {
		s.block.Data = row.Append(row.Append(append(s.block.Data, byte(c.kinds)), c.name), after)
		s.block.EndRow()
	}
	return f.parserOf(s)
}

func (s *surveyor) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	s.block = b
	return s.frame(src, last, s)
}

func (s *surveyor) read(src []byte, limit int) (n int, err error) {
	s.scratch, n, _, err = s.object(s.scratch[:0], src, limit)
	return n, err
}

func (*surveyor) keep(int) error { return nil }

// Mixed returns, in order, the names of the keys that have values of several kinds.
func Mixed(keys []Key) (mixed []string) {
	for _, k := range keys {
		if k.Kinds.Kind() == value.Text && k.Kinds&^(Null|String) != 0 {
			mixed = append(mixed, k.Name)
		}
	}
	slices.Sort(mixed)
	return mixed
}

// Survey returns the keys of src, whose parser is NewSurveyor's, in the order of
// Union.
func Survey(ctx context.Context, src feed.Source, workers int) ([]Key, error) {
	type sighting struct {
		Key
		piece int
	}
	var mu sync.Mutex
	var seen []sighting
	note := func(piece int, b *feed.Block) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range b.Len() {
			names := b.Row(i)[1:].Cells(nil)
			seen = append(seen, sighting{Key{string(names[0]), Kinds(b.Row(i)[0]), string(names[1])}, piece})
		}
		return nil
	}
	err := feed.Read(ctx, src, workers, func(int) feed.Consumer { return feed.Consumer{Add: note} }, func() { seen = nil })
	if err != nil {
		return nil, err
	}

	slices.SortStableFunc(seen, func(a, b sighting) int { return cmp.Compare(a.piece, b.piece) })
	keys := make([]Key, len(seen))
	for i, s := range seen {
		keys[i] = s.Key
	}
	keys = Union(keys)
	if len(keys) > MaxKeys {
		return nil, errTooManyKeys
	}
	return keys, nil
}

// Union merges the keys that have the same name. Each new key goes next to the one
// that it came after, so the order does not depend on what the first objects omit.
func Union(keys []Key) (distinct []Key) {
	var order list.List
	known := map[string]*list.Element{}
	for _, k := range keys {
		switch e, before := known[k.Name], known[k.After]; {
		case e != nil:
			e.Value.(*Key).Kinds |= k.Kinds
		case before != nil && k.After != "":
			known[k.Name] = order.InsertAfter(&k, before)
		default:
			known[k.Name] = order.PushBack(&k)
		}
	}
	for e := order.Front(); e != nil; e = e.Next() {
		distinct = append(distinct, *e.Value.(*Key))
	}
	return distinct
}
