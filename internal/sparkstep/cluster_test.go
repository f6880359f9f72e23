package sparkstep

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// cluster stands in for a scheduler, with a slice as its shuffle.
type cluster struct {
	*testing.T
	job map[string]any
}

func newCluster(t *testing.T, shards int) cluster {
	c := cluster{t, map[string]any{"protocol": protocol, "kind": "sync", "dir": "list",
		"options": map[string]any{"key": []string{"id"}, "shards": shards, "max_deletes": "100%"}}}
	out := c.must("plan", nil, c.source())
	c.job["settings"] = reportsIn(out)[0]["settings"]
	return c
}

func (c cluster) source(rows ...row.Row) engine.Source {
	schema := arrow.NewSchema([]arrow.Field{value.Field("id", value.Text), value.Field("name", value.Text)}, nil)
	batch, err := columnar.Decode(schema, slices.Values(rows))
	if err != nil {
		c.Fatal(err)
	}
	return engine.FromBatches(schema, batch)
}

// do returns a step's output as batches of one row.
func (c cluster) do(name string, fields map[string]any, inputs ...engine.Source) (out []arrow.RecordBatch, err error) {
	all := maps.Clone(c.job)
	maps.Copy(all, fields)
	text, err := json.Marshal(all)
	if err != nil {
		return nil, err
	}
	job, err := decodeJob(text)
	if err != nil {
		return nil, err
	}
	next := func() (in engine.Source, _ error) {
		in, inputs = inputs[0], inputs[1:]
		return in, nil
	}
	err = job.do(c.Context(), name, next, func(b arrow.RecordBatch) error {
		for i := range b.NumRows() {
			out = append(out, b.NewSlice(i, i+1))
		}
		return nil
	})
	return out, err
}

func (c cluster) must(name string, fields map[string]any, inputs ...engine.Source) []arrow.RecordBatch {
	c.Helper()
	out, err := c.do(name, fields, inputs...)
	if err != nil {
		c.Fatal(name, err)
	}
	return out
}

// eachPart runs a step on each of n parts of rows.
func (c cluster) eachPart(name string, rows []row.Row, n int, pieces ...arrow.RecordBatch) (out []arrow.RecordBatch) {
	for i := range n {
		inputs := []engine.Source{c.source(), c.source(rows[i*len(rows)/n : (i+1)*len(rows)/n]...)}
		if len(pieces) > 0 {
			inputs = slices.Insert(inputs, 1, shuffled(pieces))
		}
		out = append(out, c.must(name, map[string]any{"part": i, "origin": "new"}, inputs...)...)
	}
	return out
}

func shardOf(b arrow.RecordBatch) int { return int(b.Column(0).(*array.Int32).Value(0)) }

func shuffled(pieces ...[]arrow.RecordBatch) engine.Source {
	all := slices.Concat(pieces...)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	slices.SortStableFunc(all, func(a, b arrow.RecordBatch) int { return shardOf(a) - shardOf(b) })
	return engine.FromBatches(all[0].Schema(), all...)
}

func reportsIn(out []arrow.RecordBatch) (reports []map[string]json.RawMessage) {
	for _, b := range out {
		var report map[string]json.RawMessage
		if json.Unmarshal([]byte(b.Column(3).ValueStr(0)), &report) == nil {
			reports = append(reports, report)
		}
	}
	return reports
}
