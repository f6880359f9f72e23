package engine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/collapse"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// output is the form in which a run's changes go out.
type output struct {
	layout Layout
	// collapser is nil unless the layout is Collapsed.
	collapser *collapse.Collapser
	// kinds is nil unless the rows have a column of them, which the layout lacks.
	kinds *kinds
	// keys binds the key columns alone.
	keys        *digest.Binding
	fingerprint uint32
	// from is the order before which keys are left out.
	from []byte
}

// newOutput takes the binding of the new side, or nil if that is a list.
func newOutput(p *settings.Plan, rows *digest.Binding, o Options, workers int) (out output, err error) {
	out.keys, err = p.BindKeys()
	if err != nil {
		return out, err
	}
	rows = cmp.Or(rows, out.keys)
	out.fingerprint = p.Fingerprint()
	out.layout = Layout{
		Key: rows.Keys, Compared: rows.Compared, Markers: rows.Markers,
		Rules: optionsOf(settings.Values{Rules: p.Rules, Types: settings.TypesOf(rows)}).Rules,
		Scope: p.Scope, Collapsed: p.Collapse, Rename: p.Rename, Memo: p.Memo, Allow: o.Allow, DryRun: o.DryRun, Workers: workers,
		Unverified: slices.DeleteFunc(names.Match(p.Unverified, names.Of(rows.Schema)), func(at int) bool { return at < 0 }),
	}
	out.layout.Schema, out.kinds = cutKinds(withDeclaredTypes(rows))
	out.from, err = fromOrder(out.keys, o.FromKey)
	if err != nil || !p.Collapse {
		return out, err
	}
	out.collapser, err = collapse.New(rows.Schema, rows.Keys, p.Lists, workers)
	if err == nil {
		out.layout.Schema = out.collapser.Schema()
	}
	return out, err
}

// withDeclaredTypes notes in a source's schema the types that the user has declared.
func withDeclaredTypes(rows *digest.Binding) *arrow.Schema {
	fields, metadata := rows.Schema.Fields(), rows.Schema.Metadata()
	for at := range fields {
		if rows.Declared(at) {
			fields[at] = value.Declare(fields[at], rows.Types[at])
		}
	}
	return arrow.NewSchema(fields, &metadata)
}

// fromOrder returns the order of the first key that starts with these cells.
func fromOrder(keys *digest.Binding, cells []string) ([]byte, error) {
	if len(cells) > len(keys.Keys) {
		return nil, fmt.Errorf("--from-key has %s, but the key has %s", excerpt.Count(int64(len(cells)), "cell"), excerpt.Count(int64(len(keys.Keys)), "column"))
	}
	key := row.Of(cells...)
	for range len(keys.Keys) - len(cells) {
		key = row.AppendNull(key) // which sorts first
	}
	_, key = keys.Keyer().Key(key)
	return digest.AppendOrder(nil, key), nil
}

// batch gives changes their layout, and if need be collapses them in place.
func (out output) batch(ctx context.Context, changes []Change) (*Batch, error) {
	if out.kinds != nil {
		out.kinds.apply(changes, out.layout.Key)
	}
	if out.collapser != nil {
		keys := make([]collapse.Key, len(changes))
		for i, c := range changes {
			keys[i] = collapse.Key{Cells: c.Key, Rows: c.Rows}
		}
		if err := out.collapser.Collapse(ctx, keys); err != nil {
			return nil, err
		}
		for i, k := range keys {
			changes[i].Rows = k.Rows
		}
	}
	return &Batch{Layout: out.layout, Changes: changes}, nil
}

// withoutClasses leaves out the last column if feed.OfferClasses added it, which
// is for the target alone.
func (l Layout) withoutClasses() (_ Layout, had bool) {
	fields := l.Schema.Fields()
	last := len(fields) - 1
	if fields[last].Metadata.FindKey(feed.ClassesKey) < 0 {
		return l, false
	}
	l.Schema = arrow.NewSchema(fields[:last], nil)
	return l, true
}

func dropLastCells(changes []Change) {
	for _, c := range changes {
		for i, r := range c.Rows {
			c.Rows[i] = r[:bytes.LastIndexByte(r[:len(r)-1], row.End)+1]
		}
	}
}
