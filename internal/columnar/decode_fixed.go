package columnar

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/endian"

	"github.com/keydiff/keydiff/internal/value"
)

// putInt stores v in all of dst, and reports whether it fits as a signed number.
func putInt(dst []byte, v int64) bool {
	switch len(dst) {
	case 4:
		endian.Native.PutUint32(dst, uint32(v))
		return v == int64(int32(v))
	case 8:
		endian.Native.PutUint64(dst, uint64(v))
		return true
	}
	for i := range dst {
		dst[i], v = byte(v), v>>8
	}
	return v == int64(int8(dst[len(dst)-1])>>7)
}

// join is the inverse of split, and reports whether the result is exact.
func join(seconds, nanos int64, unit arrow.TimeUnit) (int64, bool) {
	if seconds < 0 && nanos > 0 {
		seconds, nanos = seconds+1, nanos-billion
	}
	size := int64(unit.Multiplier())
	v := seconds*(billion/size) + nanos/size
	s, n := split(v, unit)
	return v, s == seconds && n == nanos
}

// parser returns a function that stores the value of a form in dst, and reports
// whether the type holds it exactly.
func parser(t arrow.FixedWidthDataType) func(dst, form []byte) bool {
	switch t := t.(type) {
	case arrow.DecimalType:
		return decimalParser(int(t.GetScale()))
	case *arrow.FixedSizeBinaryType:
		return func(dst, form []byte) bool {
			raw, ok := value.ParseBinary(dst[:0:len(dst)], form)
			return ok && len(raw) == len(dst)
		}
	case *arrow.Date32Type:
		return func(dst, form []byte) bool {
			seconds, _, ok := value.ParseTimestamp(form)
			return ok && putInt(dst, seconds/secondsPerDay) || putInfinity(dst, form, math.MaxInt32)
		}
	case *arrow.Date64Type:
		return timeParser(value.ParseTimestamp, arrow.Millisecond)
	case *arrow.TimestampType:
		parse := timeParser(value.ParseTimestamp, t.Unit)
		return func(dst, form []byte) bool {
			return parse(dst, form) || t.Unit == arrow.Microsecond && putInfinity(dst, form, math.MaxInt64)
		}
	case *arrow.Time32Type:
		return timeParser(value.ParseTime, t.Unit)
	case *arrow.Time64Type:
		return timeParser(value.ParseTime, t.Unit)
	case *arrow.DurationType:
		return periodParser(0, 0, t.Unit)
	case *arrow.MonthIntervalType:
		return periodParser(4, 0, arrow.Second)
	case *arrow.DayTimeIntervalType:
		return periodParser(0, 4, arrow.Millisecond)
	case *arrow.MonthDayNanoIntervalType:
		return periodParser(4, 4, arrow.Nanosecond)
	}
	switch {
	case arrow.IsFloating(t.ID()):
		return parseFloat
	case arrow.IsUnsignedInteger(t.ID()):
		return func(dst, form []byte) bool {
			v, err := strconv.ParseUint(string(form), 10, 8*len(dst))
			putInt(dst, int64(v))
			return err == nil
		}
	}
	return func(dst, form []byte) bool {
		v, err := strconv.ParseInt(string(form), 10, 64)
		return err == nil && putInt(dst, v)
	}
}

func putInfinity(dst, form []byte, most int64) bool {
	return string(form) == "infinity" && putInt(dst, most) || string(form) == "-infinity" && putInt(dst, -most)
}

func parseFloat(dst, form []byte) bool {
	v, err := strconv.ParseFloat(string(form), max(8*len(dst), 32))
	switch len(dst) {
	case 2:
		putInt(dst, int64(narrowHalf(v)))
	case 4:
		putInt(dst, int64(math.Float32bits(float32(v))))
	default:
		putInt(dst, int64(math.Float64bits(v)))
	}
	return err == nil
}

func timeParser(parse func([]byte) (seconds, nanos int64, ok bool), unit arrow.TimeUnit) func(dst, form []byte) bool {
	return func(dst, form []byte) bool {
		seconds, nanos, ok := parse(form)
		v, exact := join(seconds, nanos, unit)
		return ok && exact && putInt(dst, v)
	}
}

// periodParser reads a type that has so many bytes of months and of days, and
// then the time.
func periodParser(months, days int, unit arrow.TimeUnit) func(dst, form []byte) bool {
	part := func(dst []byte, v int64) bool { return v == 0 || len(dst) > 0 && putInt(dst, v) }
	return func(dst, form []byte) bool {
		p, ok := value.ParsePeriod(form)
		v, exact := join(p.Seconds, p.Nanos, unit)
		return ok && exact && part(dst[:months], p.Months) && part(dst[months:months+days], p.Days) && part(dst[months+days:], v)
	}
}

func decimalParser(scale int) func(dst, form []byte) bool {
	var digits []byte
	var n big.Int
	return func(dst, form []byte) bool {
		whole, places, _ := bytes.Cut(form, []byte("."))
		digits = append(append(digits[:0], whole...), places...)
		for range scale - len(places) {
			digits = append(digits, '0')
		}
		for range len(places) - scale {
			if digits[len(digits)-1] != '0' {
				return false
			}
			digits = digits[:max(len(digits)-1, 1)]
		}
		if len(digits) <= 18 {
			v, err := strconv.ParseInt(string(digits), 10, 64)
			return err == nil && putInt(dst, v)
		}
		if _, ok := n.SetString(string(digits), 10); !ok {
			return false
		}
		var sign byte
		if n.Sign() < 0 {
			sign = 0xFF
			n.Not(&n)
		}
		if n.BitLen() >= 8*len(dst) {
			return false
		}
		slices.Reverse(n.FillBytes(dst))
		for i := range dst {
			dst[i] ^= sign
		}
		return true
	}
}
