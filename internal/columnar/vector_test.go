package columnar

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/keydiff/keydiff/internal/value"
)

func checkVector[T int8 | uint32 | int64 | float64](t *testing.T, typ arrow.DataType, write func(*value.Slot, T) int, draw func(i int) T) {
	v := make([]T, 200_000)
	for i := range v {
		v[i] = draw(i)
	}
	fill := Format(array.NewData(typ, len(v), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(v))}, nil, 0, 0))
	var c Cells
	var s value.Slot
	for from, n := 0, 1; from+n <= len(v); from, n = from+n, n%97+1 {
		if err := fill(&c, Count(nil, from, n)); err != nil {
			t.Fatal(err)
		}
		for i := range n {
			if want := s[:write(&s, v[from+i])]; string(c.Cell(i)) != string(want) {
				t.Fatalf("%s %v is %q, not %q", typ, v[from+i], c.Cell(i), want)
			}
		}
	}
}

func TestKernelsWriteTheSameForms(t *testing.T) {
	rng, p := rand.New(rand.NewPCG(1, 2)), arrow.PrimitiveTypes
	// Numbers of every size, many of them next to a multiple of a round one.
	number := func(int) int64 {
		v := int64(rng.Uint64()) >> rng.IntN(64)
		round := []int64{1, 1, 10, 1e3, 1e4, 1e6, 1e7, 1e8, 60e6, 3600e6, 86400e6, 1 << 63 / 2}[rng.IntN(12)]
		return v/round*round + rng.Int64N(3) - 1
	}
	checkVector(t, p.Int64, (*value.Slot).PutInt, number)
	checkVector(t, p.Int8, func(s *value.Slot, v int8) int { return s.PutInt(int64(v)) }, func(i int) int8 { return int8(i) })
	checkVector(t, p.Uint32, func(s *value.Slot, v uint32) int { return s.PutInt(int64(v)) }, func(i int) uint32 { return uint32(number(i)) })
	checkVector(t, p.Float64, (*value.Slot).PutFloat64, func(i int) float64 {
		v := float64(number(i)) / math.Pow10(rng.IntN(9))
		return []float64{v, v, v, -v, math.Nextafter(v, 0), math.Float64frombits(rng.Uint64()), math.Inf(i%2 - 1), math.NaN()}[rng.IntN(8)]
	})
	checkVector(t, &arrow.TimestampType{}, func(s *value.Slot, v int64) int { return s.PutTimestamp(v, 0) }, func(i int) int64 { return int64(i-60_000) * 43_201 })
	for _, unit := range arrow.TimeUnitValues {
		for _, zone := range []string{"", "UTC"} {
			write := func(s *value.Slot, v int64) int { return putTimestamp(s, v, unit, zone != "") }
			checkVector(t, &arrow.TimestampType{Unit: unit, TimeZone: zone}, write, number)
		}
	}
}
