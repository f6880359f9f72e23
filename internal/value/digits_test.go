package value

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestPutAgreesWithTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var s Slot
	check := func(n int, want string) {
		if string(s[:n]) != want {
			t.Fatalf("got %q, want %q", s[:n], want)
		}
	}
	readFloat := Type{Kind: Float}.Normalizer()
	for range 50_000 {
		v := int64(rng.Uint64()) >> rng.IntN(64)
		check(s.PutInt(v), strconv.FormatInt(v, 10))
		check(s.PutUint(uint64(v)), strconv.FormatUint(uint64(v), 10))

		for _, f := range []float64{float64(v) / math.Pow10(rng.IntN(12)), math.Float64frombits(rng.Uint64())} {
			want := string(s[:s.putFloat(f, 64)])
			check(s.PutFloat64(f), want)
			for _, text := range []string{want, strconv.FormatFloat(f, 'e', 16, 64), strconv.FormatFloat(f, 'f', -1, 64)} {
				form, _ := readFloat(nil, []byte(text))
				check(copy(s[:], form), want)
			}
		}

		f32 := float32(float64(v) / math.Pow10(rng.IntN(6)))
		want := string(s[:s.putFloat(float64(f32), 32)])
		check(s.PutFloat32(f32), want)
		scale := 1 + rng.IntN(8)
		check(s.PutDecimal(v, scale), string(AppendScaled(nil, strconv.AppendInt(nil, v, 10), scale)))

		nanos := rng.Int64N(billion) >> rng.IntN(40)
		check(s.PutTimestamp(v>>8, nanos), time.Unix(v>>8, nanos).UTC().Format("2006-01-02 15:04:05.999999999"))
		if gotS, gotN, ok := ParseTimestamp(s[:s.PutTimestamp(v, nanos)]); !ok || gotS != v || gotN != nanos {
			t.Fatalf("%d.%09d came back as %d.%09d, %v", v, nanos, gotS, gotN, ok)
		}

		p := Period{v >> 40, v >> 50, v / 1000, v % 1000 * 1e6}
		if got, ok := ParsePeriod(p.Append(nil)); !ok || got != p {
			t.Fatalf("%s came back as %v, %v", p.Append(nil), got, ok)
		}
	}
}

func TestEveryDayOfFiveCenturies(t *testing.T) {
	var s Slot
	for day := time.Date(1800, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2300; day = day.Add(24 * time.Hour) {
		if got := string(s[:s.PutDate(day.Unix()/secondsPerDay)]); got != day.Format(time.DateOnly) {
			t.Fatalf("got %s for %s", got, day)
		}
	}
}
