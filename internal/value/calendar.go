package value

import (
	"math"
	"math/bits"
	"time"
)

const (
	secondsPerDay = 86400
	billion       = 1_000_000_000

	// firstDay is 0000-03-01, in days from 1970.
	firstDay = -719468
	// daysPerEra is the length of 400 years, after which the calendar repeats.
	daysPerEra = 146097
)

// civil returns the date that is n < 2^30 days after 0000-03-01, by the method
// of Neri and Schneider.
func civil(n uint32) (year, month, day uint64) {
	n = 4*n + 3
	p := 2939745 * uint64(n%daysPerEra|3)
	yearDay := uint32(p) / (2939745 * 4)
	m := uint64(2141*yearDay + 197913)
	january := uint64(305-yearDay) >> 31
	return uint64(n/daysPerEra)*100 + p>>32 + january, m>>16 - 12*january, m&0xFFFF/2141 + 1
}

var monthLength = [32]byte{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// daysOf returns the days from 1970 to a date, and whether there is such a date.
func daysOf(year, month, day int64) (int64, bool) {
	if month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	if day > int64(monthLength[month]) && (month != 2 || day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, false
	}
	if month < 3 {
		year, month = year-1, month+12
	}
	era, year := floorDiv(year, 400)
	return era*daysPerEra + year*365 + year/4 - year/100 + (153*(month-3)+2)/5 + day - 1 + firstDay, true
}

func floorDiv(a, b int64) (quotient, rest int64) {
	quotient, rest = a/b, a%b
	return quotient + rest>>63, rest + rest>>63&b
}

// two returns the digits of v < 100, as eight lays them out.
func two(v uint64) uint64 { return three(v) >> 8 }

// From 1904 to 2099 the calendar repeats every four years.
const cycleStart, cycleYear, cycleDays, cycles = -24107, 1904, 1461, 49

// cycle has, for each day of four years, the year's place in them and then
// "-MM-DD".
var cycle = func() (table [cycleDays]uint64) {
	for i := range table {
		year, month, day := civil(uint32(cycleStart - firstDay + i))
		table[i] = year - cycleYear | monthDay(month, day)<<8
	}
	return table
}()

func monthDay(month, day uint64) uint64 { return two(month)<<8 | two(day)<<32 | 0x30302D30302D }

// PutDate writes the Date that is so many days after 1970-01-01.
func (s *Slot) PutDate(days int64) int {
	if uint64(days-cycleStart) >= cycles*cycleDays {
		return s.putFarDate(days)
	}
	n := uint32(days - cycleStart)
	entry := cycle[n%cycleDays]
	year := cycleYear + 4*uint64(n/cycleDays) + entry&3
	thousands := 1 + (1999-year)>>63
	s.word(0, thousands|three(year-1000*thousands)<<8|zeros)
	s.word(4, entry>>8)
	return len("2024-01-31")
}

func (s *Slot) putFarDate(days int64) int {
	era, n := floorDiv(days-firstDay, daysPerEra)
	y, month, day := civil(uint32(n))
	year := era*400 + int64(y)
	s[0] = '-'
	at := int(uint64(year) >> 63)
	if y = magnitude(year); y < 1000 {
		s.word(at, eight(y)>>32|zeros)
		at += 4
	} else {
		at = s.unsigned(at, y)
	}
	s.word(at, monthDay(month, day))
	return at + len("-01-31")
}

// PutDate32 is PutDate, but takes the ends of the range as the infinities that
// PostgreSQL and DuckDB store there.
func (s *Slot) PutDate32(days int32) int {
	if days == math.MaxInt32 || days == -math.MaxInt32 {
		return s.PutInfinity(days < 0)
	}
	return s.PutDate(int64(days))
}

// PutInfinity writes the date or timestamp after, or before, all others.
func (s *Slot) PutInfinity(negative bool) int {
	if negative {
		return copy(s[:], "-infinity")
	}
	return copy(s[:], "infinity")
}

// PutTimestamp writes the Timestamp that is so long after 1970 began, where
// 0 <= nanos < 1e9. A TimestampTZ is the same in UTC, followed by Z.
func (s *Slot) PutTimestamp(seconds, nanos int64) int {
	days, clock := floorDiv(seconds, secondsPerDay)
	at := s.PutDate(days)
	s[at&31] = ' '
	if at = s.clock(at+1, uint32(clock)); nanos == 0 {
		return at
	}
	return s.fraction(at, uint64(nanos))
}

// PutTime writes a Time. Both parts have the same sign, and hours do not wrap.
func (s *Slot) PutTime(seconds, nanos int64) int {
	s[0] = '-'
	at, abs := int(uint64(seconds|nanos)>>63), magnitude(seconds)
	const hundredHours = 360000
	if abs >= hundredHours {
		at = s.unsigned(at, abs/hundredHours)
	}
	return s.fraction(s.clock(at, uint32(abs%hundredHours)), magnitude(nanos))
}

func (s *Slot) clock(at int, seconds uint32) int {
	minutes, hours := seconds/60, seconds/3600
	s.word(at, two(uint64(hours))|two(uint64(minutes-hours*60))<<24|two(uint64(seconds-minutes*60))<<48|0x30303A30303A3030)
	return at + len("09:05:00")
}

func (s *Slot) fraction(at int, nanos uint64) int {
	if nanos == 0 {
		return at
	}
	rest := eight(nanos % 1e8)
	s.word(at, '.'|('0'+nanos/1e8)<<8)
	s.word(at+2, rest|zeros)
	return at + 2 + (bits.Len64(rest)+7)>>3
}

// AppendTime appends t as a Date, Timestamp, TimestampTZ or Time. Only a
// TimestampTZ is moved to UTC; the others show t's own clock.
func AppendTime(dst []byte, t time.Time, kind Kind) []byte {
	var s Slot
	seconds, nanos := t.Unix(), int64(t.Nanosecond())
	if kind == TimestampTZ {
		return append(append(dst, s[:s.PutTimestamp(seconds, nanos)]...), 'Z')
	}
	_, offset := t.Zone()
	seconds += int64(offset)
	switch days, clock := floorDiv(seconds, secondsPerDay); kind {
	case Date:
		return append(dst, s[:s.PutDate(days)]...)
	case Time:
		return append(dst, s[:s.PutTime(clock, nanos)]...)
	}
	return append(dst, s[:s.PutTimestamp(seconds, nanos)]...)
}
