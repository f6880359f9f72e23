package columnar

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

const (
	secondsPerDay = 86400
	billion       = 1_000_000_000
)

// split returns so many units as seconds and nanoseconds of the same sign. Each
// case divides by a constant, which is a multiplication.
func split(v int64, unit arrow.TimeUnit) (seconds, nanos int64) {
	switch unit {
	case arrow.Second:
		return v, 0
	case arrow.Millisecond:
		return v / 1e3, v % 1e3 * 1e6
	case arrow.Microsecond:
		return v / 1e6, v % 1e6 * 1e3
	}
	return v / 1e9, v % 1e9
}

func putTimestamp(s *value.Slot, v int64, unit arrow.TimeUnit, zoned bool) int {
	if unit == arrow.Microsecond && (v == math.MaxInt64 || v == -math.MaxInt64) {
		return s.PutInfinity(v < 0)
	}
	seconds, nanos := split(v, unit)
	n := s.PutTimestamp(seconds+nanos>>63, nanos+nanos>>63&billion)
	if zoned {
		s[n] = 'Z'
		n++
	}
	return n
}

func timestamps(v []int64, unit arrow.TimeUnit, zoned bool) Filler {
	var widen func([]uint64, []int64)
	if unit == arrow.Nanosecond {
		widen = nanosAsMicros
	} else if unit != arrow.Microsecond {
		widen = asMicros(unit.Multiplier().Microseconds())
	}
	var amend func([]byte, []Span)
	if zoned {
		amend = addZones
	}
	return putByVector(v, func(s *value.Slot, v int64) int { return putTimestamp(s, v, unit, zoned) }, instants, widen, amend)
}

// temporal returns a Filler of dates, times or periods, or nil for other types.
func temporal(data arrow.ArrayData, t arrow.DataType) Filler {
	switch t := t.(type) {
	case *arrow.Date32Type:
		return masked(data, put(values[int32](data, 1), (*value.Slot).PutDate32))
	case *arrow.Date64Type:
		return masked(data, put(values[int64](data, 1), func(s *value.Slot, v int64) int {
			if v%(secondsPerDay*1000) != 0 { // against the format's rule, but not to be lost
				return putTimestamp(s, v, arrow.Millisecond, false)
			}
			return s.PutDate(v / (secondsPerDay * 1000))
		}))
	case *arrow.TimestampType:
		return masked(data, timestamps(values[int64](data, 1), t.Unit, t.TimeZone != ""))
	case *arrow.Time32Type:
		return masked(data, put(values[int32](data, 1), func(s *value.Slot, v int32) int { return s.PutTime(split(int64(v), t.Unit)) }))
	case *arrow.Time64Type:
		return masked(data, put(values[int64](data, 1), func(s *value.Slot, v int64) int { return s.PutTime(split(v, t.Unit)) }))
	case *arrow.DurationType:
		return periods(data, func(v int64) (p value.Period) {
			p.Seconds, p.Nanos = split(v, t.Unit)
			return p
		})
	case *arrow.MonthIntervalType:
		return periods(data, func(v int32) value.Period { return value.Period{Months: int64(v)} })
	case *arrow.DayTimeIntervalType:
		return periods(data, func(v arrow.DayTimeInterval) value.Period {
			seconds, nanos := split(int64(v.Milliseconds), arrow.Millisecond)
			return value.Period{Days: int64(v.Days), Seconds: seconds, Nanos: nanos}
		})
	case *arrow.MonthDayNanoIntervalType:
		return periods(data, func(v arrow.MonthDayNanoInterval) value.Period {
			seconds, nanos := split(v.Nanoseconds, arrow.Nanosecond)
			return value.Period{Months: int64(v.Months), Days: int64(v.Days), Seconds: seconds, Nanos: nanos}
		})
	}
	return nil
}

func periods[T any](data arrow.ArrayData, period func(T) value.Period) Filler {
	v := values[T](data, 1)
	return each(data, func(dst []byte, r int) ([]byte, error) { return period(v[r]).Append(dst), nil })
}
