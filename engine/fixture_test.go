package engine_test

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/row"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// table is a header and then rows, each with commas between its cells. The cell
// "~" is NULL.
type table []string

func encode(line string) (r engine.Row) {
	for cell := range strings.SplitSeq(line, ",") {
		if cell == "~" {
			r = row.AppendNull(r)
		} else {
			r = row.Append(r, cell)
		}
	}
	return r
}

func decode(r engine.Row) string {
	var cells []string
	for _, cell := range r.Cells(nil) {
		if cell == nil {
			cell = []byte("~")
		}
		cells = append(cells, string(cell))
	}
	return strings.Join(cells, ",")
}

func (d table) schema() *arrow.Schema {
	var fields []arrow.Field
	for name := range strings.SplitSeq(d[0], ",") {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	return arrow.NewSchema(fields, nil)
}

func (d table) batches(size int) (batches []arrow.RecordBatch) {
	for lines := range slices.Chunk(d[1:], size) {
		b, err := columnar.Decode(d.schema(), func(yield func(engine.Row) bool) {
			for _, line := range lines {
				if !yield(encode(line)) {
					return
				}
			}
		})
		if err != nil {
			panic(err)
		}
		batches = append(batches, b)
	}
	return batches
}

func (d table) source() engine.Source { return engine.FromBatches(d.schema(), d.batches(1000)...) }

// stream reads only once.
func (d table) stream(size int) engine.Source {
	r, err := array.NewRecordReader(d.schema(), d.batches(size))
	if err != nil {
		panic(err)
	}
	return r
}

// byKey groups the rows by their first cell, each group sorted.
func (d table) byKey() map[string][]string {
	groups := map[string][]string{}
	for _, line := range slices.Sorted(slices.Values(d[1:])) {
		key, _, _ := strings.Cut(line, ",")
		groups[key] = append(groups[key], line)
	}
	return groups
}

// sink is a target keyed by the first column. It takes Added at its word, as an
// INSERT does, so a key that is wrongly sent as added shows up twice.
type sink struct {
	info   engine.TargetInfo
	header string
	rows   map[string][]string
	// log has every change that was committed.
	log    []string
	staged []func()

	// step may fail a Write, and a Commit before or after it takes effect.
	step   func() error
	reject func(engine.Change) error
}

func newSink() *sink {
	return &sink{info: engine.TargetInfo{ID: "the sink"}, rows: map[string][]string{}, step: func() error { return nil }}
}

func (s *sink) Open(_ context.Context, l engine.Layout) (engine.TargetInfo, error) {
	var header []string
	for _, f := range l.Schema.Fields() {
		header = append(header, f.Name)
	}
	s.header, s.staged = strings.Join(header, ","), nil
	return s.info, nil
}

func (s *sink) Write(_ context.Context, b *engine.Batch) (rejected []engine.Rejection, err error) {
	if !s.info.Atomic {
		s.staged = nil
	}
	for i, c := range b.Changes {
		if s.reject != nil && s.reject(c) != nil {
			rejected = append(rejected, engine.Rejection{Index: i, Cause: s.reject(c)})
			continue
		}
		key, rows := decode(c.Key), table{""}
		for _, r := range c.Rows {
			rows = append(rows, decode(r))
		}
		s.staged = append(s.staged, func() { s.apply(c.Op, key, rows.byKey()) })
	}
	return rejected, s.step()
}

func (s *sink) apply(op engine.Op, key string, rows map[string][]string) {
	s.log = append(s.log, op.String()+" "+key)
	if op == engine.Deleted {
		delete(s.rows, key)
	}
	for spelling, own := range rows {
		if op == engine.Added {
			own = append(s.rows[spelling], own...)
		}
		s.rows[spelling] = own
	}
}

func (s *sink) Commit(context.Context) error {
	if err := s.step(); err != nil {
		return err
	}
	for _, apply := range s.staged {
		apply()
	}
	s.staged = nil
	return s.step()
}

// readableSink is a sink that behaves as a table.
type readableSink struct{ *sink }

func (s readableSink) Open(ctx context.Context, l engine.Layout) (engine.TargetInfo, error) {
	s.info.Contents = engine.Empty
	if len(s.rows) > 0 {
		s.info.Contents = engine.Occupied
	}
	return s.sink.Open(ctx, l)
}

func (s readableSink) Read(context.Context) (engine.Source, error) {
	return append(table{s.header}, slices.Concat(slices.Collect(maps.Values(s.rows))...)...).stream(50), nil
}

// counts are the added, changed, deleted and unchanged keys.
type counts [4]int64

func countsOf(s engine.Summary) counts { return counts{s.Added, s.Changed, s.Deleted, s.Unchanged} }

func byID(o engine.Options) engine.Options {
	o.Key = []string{"id"}
	return o
}

// lines returns the changes as a changes file would have them.
func lines(t tester, changes *engine.Changes) (out []string) {
	t.Helper()
	for batch, err := range changes.Batches(t.Context()) {
		must(t, err)
		for op, r := range batch.Rows() {
			out = append(out, op.String()+","+decode(r))
		}
	}
	return out
}

func diff(t tester, before, after engine.Source, o engine.Options) (counts, []string) {
	t.Helper()
	changes, err := engine.Diff(t.Context(), before, after, o)
	must(t, err)
	defer changes.Close()
	return countsOf(changes.Summary()), lines(t, changes)
}
