package columnar_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func texts(mem memory.Allocator, cells ...string) arrow.RecordBatch {
	b := array.NewStringBuilder(mem)
	defer b.Release()
	b.AppendValues(cells, nil)
	column := b.NewArray()
	defer column.Release()
	return batchOf(column)
}

func TestACallersReaderIsReadInOrderAndReleased(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	var want []string
	for i := range 600_000 {
		want = append(want, fmt.Sprint(i))
	}
	batches := []arrow.RecordBatch{texts(mem, want[:5]...), texts(mem), texts(mem, want[5:]...)}
	callers, err := array.NewRecordReader(batches[0].Schema(), batches)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range batches {
		b.Release()
	}
	src, err := columnar.Feed(callers)
	if err != nil {
		t.Fatal(err)
	}
	r := columnar.NewReader(src, callers.Release)
	defer r.Release()
	var got []string
	for r.Next() {
		for i := range int(r.RecordBatch().NumRows()) {
			got = append(got, r.RecordBatch().Column(0).ValueStr(i))
		}
	}
	if r.Err() != nil || !slices.Equal(got, want) {
		t.Errorf("got %d rows, %v", len(got), r.Err())
	}
}

func TestFaultsInBatchesHaveAPlace(t *testing.T) {
	mem := memory.DefaultAllocator
	if _, err := encode(t, texts(mem, "a", "b\xff")); err == nil || !strings.Contains(err.Error(), `row 2: column "v": its text is not UTF-8`) {
		t.Error(err)
	}
	if _, err := encode(t, texts(mem, "a", strings.Repeat("b", row.MaxSize))); !errors.Is(err, columnar.ErrTooLarge) || !strings.Contains(err.Error(), "row 2") {
		t.Error(err)
	}
	deep := arrow.PrimitiveTypes.Int8
	for level := 1; level <= value.MaxDepth+1; level++ {
		deep = arrow.ListOf(deep)
		if err := columnar.CheckType(deep); (err != nil) != (level > value.MaxDepth) {
			t.Errorf("%d levels: %v", level, err)
		}
	}
	numbers := arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.PrimitiveTypes.Int8}}, nil)
	mixed := columnar.FromBatches(numbers, []arrow.RecordBatch{texts(mem, "a")})
	if err := feed.Walk(t.Context(), mixed.(feed.Source), nil); err == nil || !strings.Contains(err.Error(), "of type utf8") {
		t.Error(err)
	}
	if _, err := columnar.Decode(numbers, slices.Values([]row.Row{row.Of("128")})); err == nil || !strings.Contains(err.Error(), "does not fit") {
		t.Error(err)
	}
}
