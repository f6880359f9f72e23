package report

import (
	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/internal/excerpt"
)

// longest is the most bytes of a cell that a page holds.
const longest = 300

// data is what the page's script draws rows and examples from.
type data struct {
	Detailed bool             `json:"detailed"`
	Totals   map[string]int64 `json:"totals"`
	Columns  []column         `json:"columns"`
	// KeyNames are in the order of a key's cells.
	KeyNames []string `json:"keyNames"`
	// Causes holds the example of each cause.
	Causes [][2]*string `json:"causes"`
	Keys   []key        `json:"keys"`
}

type column struct {
	Name    string     `json:"name"`
	InOld   bool       `json:"inOld"`
	InNew   bool       `json:"inNew"`
	Key     bool       `json:"key"`
	Changed int64      `json:"changed"`
	Example [2]*string `json:"example"`
}

type key struct {
	Op      string    `json:"op"`
	Cells   []*string `json:"key"`
	Rows    []row     `json:"rows,omitempty"`
	Omitted int       `json:"omitted,omitempty"`
}

type row struct {
	Op     string `json:"op"`
	Number int    `json:"n"`
	// Cells are the new ones, and the old where there are no new.
	Cells []*string `json:"cells"`
	// Was holds the old cells that changed, by column.
	Was map[int]*string `json:"was,omitempty"`
}

func newData(r *cells.Result) data {
	d := data{Detailed: r.Detailed, Totals: map[string]int64{}, KeyNames: r.Key, Columns: []column{}, Keys: []key{}}
	for _, t := range totals(r.Summary) {
		d.Totals[t.Name] = t.Keys
	}
	for _, c := range r.Columns {
		shown := column{Name: c.Name, InOld: c.InOld, InNew: c.InNew, Key: c.Key, Changed: c.Changed}
		if c.Example != nil {
			shown.Example = cutPair(c.Example.Old, c.Example.New)
		}
		d.Columns = append(d.Columns, shown)
	}
	for _, c := range r.Causes {
		d.Causes = append(d.Causes, cutPair(c.Example.Old, c.Example.New))
	}
	for _, sample := range r.Samples {
		k := key{Op: sample.Op.String(), Cells: cutAll(sample.Cells), Omitted: sample.Omitted}
		for _, from := range sample.Rows {
			k.Rows = append(k.Rows, newRow(from, r.Columns))
		}
		d.Keys = append(d.Keys, k)
	}
	return d
}

func newRow(from cells.Row, columns []cells.Column) row {
	r := row{Op: from.Op.String(), Number: from.Number}
	if from.New == nil {
		r.Cells = cutAll(from.Old)
		return r
	}
	r.Cells = cutAll(from.New)
	for i, cell := range from.Old {
		if !columns[i].InNew {
			r.Cells[i] = excerpt.Head(cell, longest)
		}
	}
	if len(from.Changed) > 0 {
		r.Was = map[int]*string{}
	}
	for _, i := range from.Changed {
		r.Was[i], r.Cells[i] = excerpt.Pair(from.Old[i], from.New[i], longest)
	}
	return r
}

func cutAll(all []*string) []*string {
	cut := make([]*string, len(all))
	for i, cell := range all {
		cut[i] = excerpt.Head(cell, longest)
	}
	return cut
}

func cutPair(before, after *string) (cut [2]*string) {
	cut[0], cut[1] = excerpt.Pair(before, after, longest)
	return cut
}
