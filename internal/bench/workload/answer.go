package workload

import (
	"fmt"
	"slices"
)

// Active is the value of the "status" column in three rows of five.
const Active = "active"

// Counts are the figures of a summary, under the same JSON names.
type Counts struct {
	Rows      int64 `json:"rows"`
	Added     int64 `json:"added"`
	Changed   int64 `json:"changed"`
	Deleted   int64 `json:"deleted"`
	Unchanged int64 `json:"unchanged"`
}

// Keys returns the number of keys on the new side.
func (c Counts) Keys() int64 { return c.Added + c.Changed + c.Unchanged }

// Check returns an error unless got is the same.
func (c Counts) Check(got Counts) error {
	if got != c {
		return fmt.Errorf("wrong answer: %+v, which should be %+v", got, c)
	}
	return nil
}

// Answer is the right result of comparing the sides of a Pair.
type Answer struct {
	Counts
	// Columns counts the changed keys by the column in which they differ.
	Columns map[string]int64

	pair     *Pair
	question Question
}

// Question varies the comparison. The zero value compares everything.
type Question struct {
	// FirstRun compares the new side with nothing.
	FirstRun bool
	// OnlyActive keeps the rows whose "status" is Active. Rows still counts all.
	OnlyActive bool
}

// Answer works out the right result from the seed, without comparing anything.
func (p *Pair) Answer(q Question) *Answer {
	a := &Answer{Columns: map[string]int64{}, pair: p, question: q}
	counters := map[fate]*int64{added: &a.Added, changed: &a.Changed, deleted: &a.Deleted}
	for key := range p.keys {
		if p.fate(key).on(New) {
			a.Rows += int64(p.rowCount(key))
		}
		switch f, asked := a.fate(key); {
		case !asked:
		case f == unchanged:
			a.Unchanged++
		default:
			*counters[f]++
			for nth := range p.rowCount(key) {
				if r := p.record(New, key, nth, f); r.edited >= 0 {
					a.Columns[p.columns[r.edited].name]++
				}
			}
		}
	}
	return a
}

// fate returns what happens to a key, and whether the question covers it.
func (a *Answer) fate(key uint64) (fate, bool) {
	p := a.pair
	f := p.fate(key)
	if a.question.OnlyActive {
		r := p.record(Old, key, 0, f)
		i := slices.IndexFunc(p.columns, func(c column) bool { return c.kind == status })
		if i < 0 {
			return f, false
		}
		if text, _ := p.cell(make([]byte, 0, 8), &r, i); string(text) != Active {
			return f, false
		}
	}
	if a.question.FirstRun {
		return added, f.on(New)
	}
	return f, true
}
