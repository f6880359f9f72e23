package cells

import (
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/jsontext"
)

// Explanation is a Result as keydiff diff --json gives it. docs/diff.md describes
// its members.
type Explanation struct {
	Result *Result
	// Samples are some of the result's: changed keys, then added, then deleted.
	Samples []Key
}

// Explanation keeps up to sample keys of each operation, evenly spread.
func (r *Result) Explanation(sample int) Explanation {
	e := Explanation{Result: r}
	for _, op := range []engine.Op{engine.Changed, engine.Added, engine.Deleted} {
		e.Samples = append(e.Samples, spreadSamples(r.Samples, op, sample)...)
	}
	return e
}

type explanationJSON struct {
	engine.Summary
	// These three are left out unless both sides have rows.
	ChangedColumns map[string]int64 `json:"changed_columns,omitzero"`
	GainedRows     *int64           `json:"keys_gaining_rows,omitempty"`
	LostRows       *int64           `json:"keys_losing_rows,omitempty"`
	Causes         []causeJSON      `json:"causes"`
	Samples        []sampleJSON     `json:"samples"`
}

// cellsJSON maps the names of columns to their cells.
type cellsJSON map[string]*string

type causeJSON struct {
	Reason    Reason      `json:"reason"`
	Text      string      `json:"text"`
	Flags     []string    `json:"flags"`
	Columns   []string    `json:"columns"`
	InKey     bool        `json:"in_key"`
	Keys      int64       `json:"keys"`
	Settled   *int64      `json:"settled,omitempty"`
	Estimated bool        `json:"estimated"`
	Example   exampleJSON `json:"example"`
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

// MarshalJSON gives the summary, the changed columns, the causes and the samples.
func (e Explanation) MarshalJSON() ([]byte, error) {
	r := e.Result
	out := explanationJSON{Summary: r.Summary, Causes: []causeJSON{}, Samples: []sampleJSON{}}
	if r.Detailed {
		out.ChangedColumns, out.GainedRows, out.LostRows = map[string]int64{}, &r.GainedRows, &r.LostRows
		for _, i := range r.MostChanged() {
			out.ChangedColumns[r.Columns[i].Name] = r.Columns[i].Changed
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
		out.Causes = append(out.Causes, cause)
	}
	for _, key := range e.Samples {
		s := sampleJSON{Op: key.Op.String(), Key: e.keyJSON(key.Cells), Rows: []rowJSON{}, Omitted: key.Omitted}
		for _, row := range key.Rows {
			s.Rows = append(s.Rows, e.rowJSON(row))
		}
		out.Samples = append(out.Samples, s)
	}
	return jsontext.Marshal(out)
}

// spreadSamples returns at most n of the keys of one operation, evenly spread.
func spreadSamples(keys []Key, op engine.Op, n int) (kept []Key) {
	var all []Key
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

func (e Explanation) keyJSON(key []*string) cellsJSON {
	named := cellsJSON{}
	for i, name := range e.Result.Key {
		named[name] = key[i]
	}
	return named
}

// rowJSON gives the changed cells of a pair of rows, or all of a lone row.
func (e Explanation) rowJSON(row Row) rowJSON {
	out := rowJSON{Op: row.Op.String(), Number: row.Number}
	if row.Old != nil {
		out.Old = cellsJSON{}
	}
	if row.New != nil {
		out.New = cellsJSON{}
	}
	for _, i := range row.Changed {
		name := e.Result.Columns[i].Name
		out.Old[name], out.New[name] = row.Old[i], row.New[i]
	}
	for i, column := range e.Result.Columns {
		if row.Old == nil && column.InNew {
			out.New[column.Name] = row.New[i]
		} else if row.New == nil && column.InOld {
			out.Old[column.Name] = row.Old[i]
		}
	}
	return out
}
