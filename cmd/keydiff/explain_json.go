package main

import (
	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
)

// explanation is what diff prints after its counts.
type explanation struct {
	// The first three are left out unless both sides have rows.
	ChangedColumns map[string]int64 `json:"changed_columns,omitzero"`
	GainedRows     *int64           `json:"keys_gaining_rows,omitempty"`
	LostRows       *int64           `json:"keys_losing_rows,omitempty"`
	Causes         []causeJSON      `json:"causes,omitzero"`
	Samples        []sampleJSON     `json:"samples,omitzero"`
	// Skipped says why there is nothing else.
	Skipped string `json:"cells_skipped,omitempty"`

	result *cells.Result
	// shown holds the samples to print: changed keys, then added, then deleted.
	shown []cells.Key
}

// cellsJSON maps the names of columns to their cells.
type cellsJSON map[string]*string

type causeJSON struct {
	Reason    cells.Reason `json:"reason"`
	Text      string       `json:"text"`
	Flags     []string     `json:"flags"`
	Columns   []string     `json:"columns"`
	InKey     bool         `json:"in_key"`
	Keys      int64        `json:"keys"`
	Settled   *int64       `json:"settled,omitempty"`
	Estimated bool         `json:"estimated"`
	Example   exampleJSON  `json:"example"`
}

type exampleJSON struct {
	Key cellsJSON `json:"key"`
	Old *string   `json:"old"`
	New *string   `json:"new"`
}

type sampleJSON struct {
	Op      string    `json:"op"`
	Key     cellsJSON `json:"key"`
	Rows    []rowJSON `json:"rows"`
	Omitted int       `json:"omitted_rows"`
}

type rowJSON struct {
	Op     string    `json:"op"`
	Number int       `json:"row"`
	Old    cellsJSON `json:"old,omitzero"`
	New    cellsJSON `json:"new,omitzero"`
}

func newExplanation(r *cells.Result, sample int) *explanation {
	e := &explanation{result: r, Causes: []causeJSON{}, Samples: []sampleJSON{}}
	if r.Detailed {
		e.ChangedColumns, e.GainedRows, e.LostRows = map[string]int64{}, &r.GainedRows, &r.LostRows
		for _, i := range r.MostChanged() {
			e.ChangedColumns[r.Columns[i].Name] = r.Columns[i].Changed
		}
	}
	for _, c := range r.Causes {
		cause := causeJSON{
			Reason: c.Reason, Text: c.String(), Flags: append([]string{}, c.Flags...), Columns: c.Columns, InKey: c.InKey, Keys: c.Keys, Estimated: c.Estimated,
			Example: exampleJSON{e.keyJSON(c.Example.Key), c.Example.Old, c.Example.New},
		}
		if !c.InKey {
			cause.Settled = &c.Settled
		}
		e.Causes = append(e.Causes, cause)
	}
	for _, op := range []engine.Op{engine.Changed, engine.Added, engine.Deleted} {
		e.shown = append(e.shown, thin(r.Samples, op, sample)...)
	}
	for _, key := range e.shown {
		s := sampleJSON{Op: key.Op.String(), Key: e.keyJSON(key.Cells), Rows: []rowJSON{}, Omitted: key.Omitted}
		for _, row := range key.Rows {
			s.Rows = append(s.Rows, e.rowJSON(row))
		}
		e.Samples = append(e.Samples, s)
	}
	return e
}

// thin returns at most n of the keys of one operation, evenly spread.
func thin(keys []cells.Key, op engine.Op, n int) (kept []cells.Key) {
	var all []cells.Key
	for _, key := range keys {
		if key.Op == op {
			all = append(all, key)
		}
	}
	n = min(n, len(all))
	for i := range n {
		kept = append(kept, all[i*len(all)/n])
	}
	return kept
}

func (e *explanation) keyJSON(key []*string) cellsJSON {
	named := cellsJSON{}
	for i, name := range e.result.Key {
		named[name] = key[i]
	}
	return named
}

// rowJSON gives the changed cells of a pair of rows, or all of a lone row.
func (e *explanation) rowJSON(row cells.Row) rowJSON {
	out := rowJSON{Op: row.Op.String(), Number: row.Number}
	if row.Old != nil {
		out.Old = cellsJSON{}
	}
	if row.New != nil {
		out.New = cellsJSON{}
	}
	for _, i := range row.Changed {
		name := e.result.Columns[i].Name
		out.Old[name], out.New[name] = row.Old[i], row.New[i]
	}
	for i, column := range e.result.Columns {
		if row.Old == nil && column.InNew {
			out.New[column.Name] = row.New[i]
		} else if row.New == nil && column.InOld {
			out.Old[column.Name] = row.Old[i]
		}
	}
	return out
}
