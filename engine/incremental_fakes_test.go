package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/engine"
)

// overlap is how late a commit may be.
const overlap = 3

// fact is a row of a key.
type fact struct {
	size, touched int
	gone          bool
}

func (r fact) String(key string) string {
	return fmt.Sprintf("%s,%d,%t,%d", key, r.size, r.gone, r.touched)
}

// version is a table at one moment.
type version map[string][]fact

func (v version) source() engine.Source {
	var fields []arrow.Field
	for _, name := range []string{"id", "size", "gone", "touched"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String})
	}
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for _, key := range slices.Sorted(maps.Keys(v)) {
		for _, r := range v[key] {
			for i, cell := range strings.Split(r.String(key), ",") {
				b.Field(i).(*array.StringBuilder).Append(cell)
			}
		}
	}
	return engine.FromBatches(b.Schema(), b.NewRecordBatch())
}

// replica is an incremental source of one version.
type replica struct {
	engine.Source
	table    version
	cutoff   engine.Cutoff
	narrowed bool
}

func newReplica(number int, table version, offset int, logged bool) *replica {
	r := &replica{Source: table.source(), table: table, cutoff: engine.Cutoff{Subject: "facts", Instance: fmt.Sprint("replica ", number)}}
	if rows := slices.Concat(slices.Collect(maps.Values(table))...); len(rows) > 0 {
		r.cutoff.Value = strconv.Itoa(slices.MaxFunc(rows, func(a, b fact) int { return a.touched - b.touched }).touched)
	}
	if logged {
		r.cutoff.Log, r.cutoff.Offset = "log", uint64(offset)
	}
	return r
}

func (r *replica) Cutoff(context.Context) (*engine.Cutoff, error) { return &r.cutoff, nil }

func (r *replica) Narrow(_ context.Context, _ []string, since string) error {
	cutoff, err := strconv.Atoi(since)
	touched := maps.Clone(r.table)
	maps.DeleteFunc(touched, func(_ string, rows []fact) bool {
		return !slices.ContainsFunc(rows, func(f fact) bool { return f.touched >= cutoff-overlap })
	})
	r.Release()
	r.Source, r.narrowed = touched.source(), true
	return err
}

type fault int

const (
	none fault = iota
	beforeCommit
	afterCommit
	reject
)

var errCrash = errors.New("crash")

// mirror is a target that can fail at one batch.
type mirror struct {
	rows, staged    map[string][]string
	fault           fault
	faultAt, writes int
}

func (m *mirror) fails(f fault) bool { return m.fault == f && m.writes == m.faultAt }

func (m *mirror) Open(context.Context, engine.Layout) (engine.TargetInfo, error) {
	return engine.TargetInfo{ID: "mirror"}, nil
}

func (m *mirror) Write(_ context.Context, b *engine.Batch) ([]engine.Rejection, error) {
	m.writes++
	m.staged = maps.Clone(m.rows)
	if m.fails(reject) {
		return []engine.Rejection{{Index: 0, Cause: errCrash}}, nil
	}
	for _, c := range b.Changes {
		key := c.Key.String()
		if c.Op != engine.Added { // An added key that is there already would be doubled.
			delete(m.staged, key)
		}
		for _, r := range c.Rows {
			m.staged[key] = append(slices.Clip(m.staged[key]), r.String())
		}
	}
	return nil, nil
}

func (m *mirror) Commit(context.Context) error {
	if m.fails(beforeCommit) {
		return errCrash
	}
	m.rows = m.staged
	if m.fails(afterCommit) {
		return errCrash
	}
	return nil
}
