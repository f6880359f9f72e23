package table

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// spares makes up values for a column, each from the one that it stands in for. It
// returns nil when it has no more.
type spares func(cell []byte) []byte

// vacate changes one column in each of some rows, so that they have values of a
// unique index that neither the table nor any edit has.
func (w *writer) vacate(ctx context.Context, t *ties, index int, rows []row.Row, columns []int, how tactic) error {
	u, makers := w.uniques[index], map[int]spares{}
	var open []int
	for i, at := range columns {
		if how == parkAll && u.exact && !w.Columns[at].NotNull && !w.isReferenced(at) {
			rows[i] = w.with(rows[i], at, nil)
			continue
		}
		if w.Columns[at].Range {
			rows[i] = w.with(rows[i], at, []byte(emptyRange))
			continue
		}
		if makers[at] == nil {
			maker, err := w.sparesFor(ctx, at, len(rows)+len(t.facts), how)
			if err != nil {
				return err
			}
			makers[at] = maker
		}
		open = append(open, i)
	}
	const tries = 50
	for range tries {
		if len(open) == 0 {
			return nil
		}
		values := make([]row.Row, len(open))
		for n, i := range open {
			if rows[i] = w.unused(t, index, rows[i], columns[i], makers[columns[i]]); rows[i] == nil {
				return errTangled
			}
			values[n] = w.pick(rows[i], u.columns)
		}
		if !u.exact {
			return nil // no index would find them
		}
		taken, err := w.exists(ctx, u.columns, values)
		if err != nil {
			return err
		}
		var again []int
		for n, i := range open {
			if taken[n] {
				again = append(again, i)
			}
		}
		open = again
	}
	return errTangled
}

// unused returns a row with a spare value that no edit has a tie to, or nil.
func (w *writer) unused(t *ties, index int, r row.Row, at int, next spares) row.Row {
	cell := r.Cells(nil)[at]
	for range len(t.facts) + 100 {
		spare := next(cell)
		if spare == nil {
			break
		}
		changed := w.with(r, at, spare)
		hash, _ := w.fact(vacant, index, changed, w.uniques[index].columns)
		if _, known := t.facts[hash]; !known {
			t.facts[hash] = len(t.facts)
			return changed
		}
	}
	return nil
}

func (w *writer) with(r row.Row, at int, cell []byte) row.Row {
	cells := r.Cells(nil)
	cells[at] = cell
	return w.encode(&w.try, cells)
}

// isReferenced reports whether rows may follow a column's value, which they could
// not do back from NULL.
func (b *binding) isReferenced(at int) bool {
	return slices.ContainsFunc(b.guards, func(g guard) bool { return !g.onDelete && (slices.Contains(g.columns, at) || g.observed != nil) })
}

// parentOf returns the foreign key that a column is by itself, if any.
func (b *binding) parentOf(at int) *database.Reference {
	for i, r := range b.table.References {
		if b.isHome(r.Child) && slices.Equal(r.From, []string{b.Columns[at].Origin}) {
			return &b.table.References[i]
		}
	}
	return nil
}

// sparesFor returns at least so many spares, if the column has them.
func (w *writer) sparesFor(ctx context.Context, at, enough int, how tactic) (spares, error) {
	c, name := w.Columns[at], w.SQL(w.session, at)
	kind := c.Kind()
	if parent := w.parentOf(at); parent != nil && how != parkHigh {
		free, err := database.All(ctx, w.session, fmt.Sprintf("SELECT p.%s FROM %s p WHERE p.%[1]s IS NOT NULL AND NOT EXISTS (SELECT 1 FROM %[3]s t WHERE t.%s = p.%[1]s) LIMIT %[5]d",
			w.session.Quote(parent.To[0]), parent.Parent, w.Table, name, enough))
		return oneOf(slices.Concat(free...)), err
	}
	if c.Labels != nil {
		return oneOf(c.Labels), nil
	}
	if !kind.Numeric() && kind != value.Date && kind != value.Timestamp && kind != value.TimestampTZ {
		return scrambler(c, how), nil
	}
	bound, direction := "max", int64(1)
	switch how {
	case parkLow:
		bound, direction = "min", -1
	case parkBetween:
		bound = "min"
	}
	edge, err := database.One(ctx, w.session, "SELECT "+bound+"("+name+") FROM "+w.Table)
	if kind.Numeric() {
		n := new(big.Int)
		if r, ok := new(big.Rat).SetString(edge); ok {
			n.Quo(r.Num(), r.Denom())
		}
		return func([]byte) []byte { return n.Add(n, big.NewInt(direction)).Append(nil, 10) }, err
	}
	const day = 24 * 60 * 60
	seconds, _, _ := value.ParseTimestamp([]byte(edge))
	return func([]byte) []byte {
		seconds += direction * day
		return value.AppendTime(nil, time.Unix(seconds, 0).UTC(), min(kind, value.Timestamp))
	}, err
}

func oneOf(values []string) spares {
	return func([]byte) []byte {
		if len(values) == 0 {
			return nil
		}
		first := values[0]
		values = values[1:]
		return []byte(first)
	}
}

// scrambler changes the first or the last word of a value, and keeps letters,
// capitals and digits where they are, so that a check on its shape still passes.
func scrambler(c database.Column, how tactic) spares {
	const longWord = 8
	random := rand.New(rand.NewPCG(uint64(how), 0))
	alphabets := []string{"0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}
	if c.Kind() != value.Text { // hex digits, or a time
		alphabets, how = []string{"012345", "6789abcdef"}, parkLow
	}
	return func(cell []byte) []byte {
		out := append([]byte{}, cell...)
		if c.Padded {
			out = value.Unpad(out)
		}
		_, text := database.CutClass(out)
		changed := 0
		for i := range text {
			if how == parkLow {
				i = len(text) - 1 - i
			}
			at := slices.IndexFunc(alphabets, func(alphabet string) bool { return strings.IndexByte(alphabet, text[i]) >= 0 })
			if at < 0 && changed > 0 || changed == longWord {
				break
			} else if at >= 0 {
				text[i], changed = alphabets[at][random.IntN(len(alphabets[at]))], changed+1
			}
		}
		if c.Kind() != value.Text || len(text) < len(out) || how != parkAll && changed > 0 {
			return out
		}
		for ; changed < longWord && (c.Length <= 0 || utf8.RuneCount(out) < c.Length); changed++ {
			out = slices.Insert(out, 0, 'a'+byte(random.IntN(26)))
		}
		if changed == 0 {
			return []byte{'a' + byte(random.IntN(26))}
		}
		return out
	}
}
