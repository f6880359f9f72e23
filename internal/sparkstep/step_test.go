package sparkstep

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

func randomDump(rng *rand.Rand, keys int) (rows []row.Row) {
	for range 2 * keys {
		rows = append(rows, row.Of(fmt.Sprint(rng.IntN(keys)), fmt.Sprint(rng.IntN(2))))
	}
	return rows
}

func TestShardStepsGiveTheChangesOfOneMachine(t *testing.T) {
	for seed, keys := range []int{1, 30, 300, 9000} { // the last has pieces of several chunks
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		c, old, now := newCluster(t, 8>>seed), randomDump(rng, keys), randomDump(rng, keys)
		list := c.must("compare", map[string]any{"origin": "old"}, shuffled(c.eachPart("hash", old, 2)))
		c.job["layers"], c.job["origin"] = []layer{{ID: "old"}}, "new"
		hashed := c.eachPart("hash", now, 3)
		delta := c.must("compare", nil, shuffled(list, list, hashed, hashed)) // as if every task ran twice
		picked := c.eachPart("pick", now, 3, delta...)
		got := c.must("gather", map[string]any{"picked": true}, c.source(), shuffled(delta, picked, picked))

		changes, err := engine.Diff(t.Context(), c.source(old...), c.source(now...), engine.Options{Key: []string{"id"}})
		if err != nil {
			t.Fatal(err)
		}
		for batch, err := range changes.Batches(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			for op, r := range batch.Rows() {
				b := got[0]
				cells := r.Cells(nil)
				if b.Column(0).ValueStr(0) != op.String() || b.Column(1).ValueStr(0) != string(cells[0]) || op != engine.Deleted && b.Column(2).ValueStr(0) != string(cells[1]) {
					t.Fatalf("%d keys: got %v, want %v %v", keys, b, op, r)
				}
				got = got[1:]
			}
		}
		if changes.Close(); len(got) > 0 {
			t.Errorf("%d keys: %d rows too many", keys, len(got))
		}
	}
}

func TestALostPieceIsNeverADelete(t *testing.T) {
	c, rows := newCluster(t, 2), randomDump(rand.New(rand.NewPCG(1, 1)), 50)
	hashed := c.eachPart("hash", rows, 2)
	list := c.must("compare", map[string]any{"origin": "old"}, shuffled(hashed))
	c.job["layers"], c.job["origin"] = []layer{{ID: "old"}}, "new"
	run := func(pieces ...[]arrow.RecordBatch) error {
		out, err := c.do("compare", nil, shuffled(pieces...))
		if err == nil {
			_, err = c.do("total", map[string]any{"reports": reportsIn(out)})
		}
		return err
	}
	if err := run(list, hashed); err != nil {
		t.Fatal(err)
	}
	for i := range hashed {
		if err := run(list, hashed[:i], hashed[i+1:]); !errors.Is(err, errUnevenSource) {
			t.Errorf("without a task's piece: %v", err)
		}
	}
	otherAttempt := c.eachPart("hash", rows[2:], 2)
	if err := run(list, otherAttempt[:1], hashed[1:]); !errors.Is(err, errUnevenSource) {
		t.Errorf("with pieces of two attempts that read other rows: %v", err)
	}
	rest := slices.DeleteFunc(slices.Concat(list, hashed), func(b arrow.RecordBatch) bool { return shardOf(b) == 0 })
	if err := run(rest); err == nil || !strings.Contains(err.Error(), "shard 0 of 2 is missing") {
		t.Errorf("without a shard: %v", err)
	}
	list[0].Column(2).(*array.Binary).Value(0)[chunkHeader+20] ^= 1
	if err := run(list, hashed); err == nil || !strings.Contains(err.Error(), "shard 0 of layer old is missing or fails its checksum") {
		t.Errorf("with a flipped bit: %v", err)
	}
}

func TestTheBytesOfALayerNeverChange(t *testing.T) {
	c := newCluster(t, 1)
	out := c.must("compare", map[string]any{"origin": "0123"}, shuffled(c.eachPart("hash", []row.Row{row.Of("7", "Ada")}, 1)))
	const want = "2c661c57c0f285b70000000000000000014f4128c849e084b093bc49c401000000b7419ddcd65426e9c8402da6e23e59980237ff00"
	if got := hex.EncodeToString(out[0].Column(2).(*array.Binary).Value(0)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAJobWithAnUnknownFieldIsRefused(t *testing.T) {
	c := newCluster(t, 1)
	_, err := c.do("plan", map[string]any{"options": map[string]any{"max_delete": "0"}}, c.source())
	if err == nil || !strings.Contains(err.Error(), `unknown field "max_delete"`) {
		t.Fatalf("got %v", err)
	}
}
