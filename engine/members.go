package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// withMembers gives a source of JSON objects those of some columns that it lacks, as NULL.
// A key is not among them, since a dump without its key is the wrong dump.
func withMembers(src Source, columns, key []string) Source {
	objects, ok := src.(feed.Objects)
	if !ok {
		return src
	}
	return objects.WithMembers(names.Unmatched(names.Unmatched(columns, names.Of(src.Schema())), key))
}

// withListMembers is withMembers for the columns that a list, which may be nil, knows of.
func withListMembers(src Source, stored *settings.Settings) Source {
	if stored == nil {
		return src
	}
	columns := stored.Names()
	if stored.DeletedWhen == "" { // or an ignored column may be one that only deltas have
		columns = append(columns, stored.Ignore...)
	}
	return withMembers(src, columns, stored.Key)
}

// withKinds makes a source tell which values of its mixed columns are strings, unless the
// records are collapsed. The column that says so is never compared, so plan first.
func withKinds(src Source, p *settings.Plan) Source {
	if objects, ok := src.(feed.Objects); ok && !p.Collapse {
		return objects.WithKinds()
	}
	return src
}

// kinds takes the column that withKinds adds off the rows, and uses it to give a target the
// JSON text of the mixed columns that it keeps as JSON.
type kinds struct {
	// mixed are the positions of those columns, in the order of that one's bytes.
	mixed []int
	// asJSON says by position which go as JSON, and is nil if none does.
	asJSON []bool
}

// cutKinds returns a schema without the column of kinds. kinds is nil if it had none.
func cutKinds(schema *arrow.Schema) (*arrow.Schema, *kinds) {
	fields := schema.Fields()
	last := len(fields) - 1
	if fields[last].Metadata.FindKey(feed.KindsKey) < 0 {
		return schema, nil
	}
	var k kinds
	for at, f := range fields {
		if value.Mixed.In(f) {
			k.mixed = append(k.mixed, at)
		}
	}
	slices.SortFunc(k.mixed, func(a, b int) int { return cmp.Compare(fields[a].Name, fields[b].Name) })
	return arrow.NewSchema(fields[:last], nil), &k
}

// forTarget returns the output in the form that a target takes.
func (out output) forTarget(info TargetInfo) output {
	if out.kinds == nil {
		return out
	}
	fields := out.layout.Schema.Fields()
	out.kinds = &kinds{mixed: out.kinds.mixed, asJSON: make([]bool, len(fields))}
	for _, at := range out.kinds.mixed {
		if info.JSON || holdsJSON(info.Types, fields[at].Name) && !slices.Contains(out.layout.Key, at) {
			out.kinds.asJSON[at], fields[at] = true, value.Field(fields[at].Name, value.JSON)
		}
	}
	out.layout.Schema = arrow.NewSchema(fields, nil)
	return out
}

func holdsJSON(table *arrow.Schema, column string) bool {
	if table == nil {
		return false
	}
	at := names.Match([]string{column}, names.Of(table))[0]
	return at >= 0 && value.KindOf(table.Field(at)) == value.JSON
}

// apply rewrites changes in place. A key has no kinds, so its cell is a string unless it
// reads as another JSON value.
func (k *kinds) apply(changes []Change, key []int) {
	if !slices.Contains(k.asJSON, true) {
		dropLastCells(changes)
		return
	}
	var cells [][]byte
	for n := range changes {
		c := &changes[n]
		cells = c.Key.Cells(cells[:0])
		for i, cell := range cells {
			if cell != nil && k.asJSON[key[i]] && (!json.Valid(cell) || bytes.HasPrefix(cell, []byte{'"'})) {
				cells[i] = value.AppendJSONString(nil, cell)
			}
		}
		c.Key = rowOf(cells)
		for i, r := range c.Rows {
			cells = r.Cells(cells[:0])
			last := len(cells) - 1
			for m, at := range k.mixed {
				if k.asJSON[at] && cells[at] != nil && cells[last][m] == feed.StringKind {
					cells[at] = value.AppendJSONString(nil, cells[at])
				}
			}
			c.Rows[i] = rowOf(cells[:last])
		}
	}
}

func rowOf(cells [][]byte) (r Row) {
	for _, cell := range cells {
		r = row.AppendCell(r, cell)
	}
	return r
}
