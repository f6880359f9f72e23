package workload_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/internal/bench/workload"
)

// byKey groups the rows of a side that keep accepts.
func byKey(p *workload.Pair, side workload.Side, keep func(record) bool) (keys map[string][]record, rows int64) {
	keys = map[string][]record{}
	for _, r := range readRows(bytes.NewReader(written(p, side, workload.CSV)), ',') {
		rows++
		if keep(r) {
			key := r["tenant"] + "/" + r["id"]
			keys[key] = append(keys[key], r)
		}
	}
	return keys, rows
}

// compared returns a key's rows without the shape's noise, in a fixed order.
func compared(noise workload.Noise, rows []record) (texts []string) {
	for _, r := range rows {
		r = maps.Clone(r)
		switch noise {
		case workload.Touched:
			delete(r, "updated_at")
		case workload.Spaces:
			r["name"] = strings.TrimSpace(r["name"])
		case workload.UpperCase:
			r["status"] = strings.ToLower(r["status"])
		case workload.NullWords:
			maps.DeleteFunc(r, func(_, cell string) bool { return cell == "" || cell == "NULL" })
		case workload.Zeros:
			r["price"] = strings.TrimRight(r["price"], "0")
		}
		texts = append(texts, fmt.Sprintf("%q", r))
	}
	slices.Sort(texts)
	return texts
}

// compare does the job with a plain map, and returns the changes as CSV cells.
func compare(p *workload.Pair, q workload.Question) (c workload.Counts, changes [][]string) {
	keep := func(r record) bool { return !q.OnlyActive || r["status"] == workload.Active }
	old, _ := byKey(p, workload.Old, func(r record) bool { return !q.FirstRun && keep(r) })
	now, rows := byKey(p, workload.New, keep)
	c.Rows = rows
	columns := p.Columns(workload.New)
	changes = [][]string{append([]string{"_op"}, columns...)}
	deliver := func(op string, counter *int64, rows ...record) {
		*counter++
		for _, r := range rows {
			cells := []string{op}
			for _, name := range columns {
				cells = append(cells, r[name])
			}
			changes = append(changes, cells)
		}
	}
	for key, rows := range old {
		if now[key] == nil {
			deliver("deleted", &c.Deleted, record{"tenant": rows[0]["tenant"], "id": rows[0]["id"]})
		}
	}
	for key, rows := range now {
		switch {
		case old[key] == nil:
			deliver("added", &c.Added, rows...)
		case !slices.Equal(compared(p.Shape.Noise, old[key]), compared(p.Shape.Noise, rows)):
			deliver("changed", &c.Changed, rows...)
		default:
			c.Unchanged++
		}
	}
	return c, changes
}

func check(a *workload.Answer, changes [][]string, depth workload.Depth) error {
	var b bytes.Buffer
	if err := csv.NewWriter(&b).WriteAll(changes); err != nil {
		return err
	}
	return a.CheckChanges(&b, depth)
}

func TestAnswersAgreeWithAPlainMap(t *testing.T) {
	agree := func(name string, rows int64, q workload.Question) {
		t.Run(fmt.Sprint(name, rows, q), func(t *testing.T) {
			t.Parallel()
			p := pairOf(name, rows)
			answer := p.Answer(q)
			counts, changes := compare(p, q)
			if counts != answer.Counts {
				t.Errorf("the answer is %+v, but a map finds %+v", answer.Counts, counts)
			}
			if err := check(answer, changes, workload.EveryCell); err != nil {
				t.Error(err)
			}
		})
	}
	for _, shape := range workload.Shapes() {
		agree(shape.Name, max(210, shape.RowsLike(1500)), workload.Question{})
		agree(shape.Name, 1, workload.Question{})
	}
	agree("fanout", 12_000, workload.Question{})
	agree("flat", 1500, workload.Question{FirstRun: true})
	agree("flat", 1500, workload.Question{OnlyActive: true})
}

func TestWrongChangesAreCaught(t *testing.T) {
	p := pairOf("flat", 1000)
	answer := p.Answer(workload.Question{})
	for name, fault := range map[string]struct {
		depth workload.Depth
		edit  func(c [][]string, last []string) [][]string
	}{
		"a lost row":     {workload.EveryKey, func(c [][]string, _ []string) [][]string { return c[:len(c)-1] }},
		"a repeated row": {workload.EveryRow, func(c [][]string, last []string) [][]string { return append(c, last) }},
		"another op":     {workload.EveryRow, func(c [][]string, last []string) [][]string { last[0] = "deleted"; return c }},
		"another key":    {workload.EveryKey, func(c [][]string, last []string) [][]string { last[1] += "0"; return c }},
		"another cell":   {workload.EveryCell, func(c [][]string, last []string) [][]string { last[2] += "x"; return c }},
		"swapped cells":  {workload.EveryCell, func(c [][]string, last []string) [][]string { last[2], last[3] = last[3], last[2]; return c }},
	} {
		_, changes := compare(p, workload.Question{})
		if err := check(answer, changes, fault.depth); err != nil {
			t.Errorf("the right changes gave %v", err)
		}
		if check(answer, fault.edit(changes, changes[len(changes)-1]), fault.depth) == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}
