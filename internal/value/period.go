package value

import (
	"errors"
	"math"
	"strconv"
)

// Period is a Duration or an Interval. Months and days vary in length, so they
// are kept apart. Seconds and Nanos have the same sign.
type Period struct{ Months, Days, Seconds, Nanos int64 }

// Append appends p in ISO 8601, with a sign on each negative part.
func (p Period) Append(dst []byte) []byte {
	dst = append(dst, 'P')
	dst = appendPart(appendPart(appendPart(dst, p.Months/12, 'Y'), p.Months%12, 'M'), p.Days, 'D')
	if p.Seconds|p.Nanos == 0 && p.Months|p.Days != 0 {
		return dst
	}
	dst = appendPart(appendPart(append(dst, 'T'), p.Seconds/3600, 'H'), p.Seconds/60%60, 'M')
	if p.Seconds%60|p.Nanos == 0 && p.Seconds != 0 {
		return dst
	}
	if p.Seconds|p.Nanos < 0 {
		dst = append(dst, '-')
	}
	var s Slot
	return append(append(dst, s[:s.fraction(s.PutUint(magnitude(p.Seconds%60)), magnitude(p.Nanos))]...), 'S')
}

func appendPart(dst []byte, n int64, unit byte) []byte {
	if n == 0 {
		return dst
	}
	return append(strconv.AppendInt(dst, n, 10), unit)
}

var periodUnits = [...]struct {
	letter byte
	timed  bool // after the T of ISO 8601
	name   string
	one    Period
}{
	{'Y', false, "years", Period{Months: 12}},
	{'M', false, "months", Period{Months: 1}},
	{0, false, "mons", Period{Months: 1}},
	{'W', false, "weeks", Period{Days: 7}},
	{'D', false, "days", Period{Days: 1}},
	{'H', true, "hours", Period{Seconds: 3600}},
	{'M', true, "minutes", Period{Seconds: 60}},
	{0, true, "mins", Period{Seconds: 60}},
	{'S', true, "seconds", Period{Seconds: 1}},
	{0, true, "secs", Period{Seconds: 1}},
}

// ParsePeriod reads ISO 8601, or words and a clock as in "1 year 3 days 04:05:06".
func ParsePeriod(text []byte) (p Period, ok bool) {
	c := cursor(text)
	negated := len(c) > 1 && c[1] == 'P' && c.sign()
	iso, timed := c.take('P'), false
	for len(c) > 0 {
		timed = timed || iso && c.take('T')
		sign := int64(1)
		if c.sign() != negated {
			sign = -1
		}
		var one Period
		start := c
		n, read := c.number(1, 18)
		places := c.fraction()
		if !iso && c.take(':') {
			c, one = start, Period{Seconds: 1}
			n, places, read = c.clock(15)
		} else {
			one = c.periodUnit(iso, timed)
		}
		fraction, exact := nanos(places)
		if !read || !exact || one == (Period{}) || fraction > 0 && one.Seconds != 1 ||
			!add(&p.Months, sign*n, one.Months) || !add(&p.Days, sign*n, one.Days) || !add(&p.Seconds, sign*n, one.Seconds) {
			return p, false
		}
		p.Nanos += sign * fraction
		c.take(',')
		c.spaces()
		ok = true
	}
	return p, ok && p.carry()
}

func (c *cursor) periodUnit(iso, timed bool) Period {
	c.spaces()
	for _, u := range &periodUnits {
		if iso && u.letter != 0 && u.timed == timed && c.take(u.letter) || !iso && (c.word(u.name) || c.word(u.name[:len(u.name)-1])) {
			return u.one
		}
	}
	return Period{}
}

// add adds n times a unit that is not negative, unless that overflows.
func add(sum *int64, n, unit int64) bool {
	if unit == 0 {
		return true
	}
	if magnitude(n) > math.MaxInt64/uint64(unit) {
		return false
	}
	before := *sum
	*sum += n * unit
	return *sum >= before == (n >= 0)
}

// carry brings Nanos below a second and to the sign of Seconds.
func (p *Period) carry() bool {
	ok := add(&p.Seconds, p.Nanos/billion, 1)
	switch p.Nanos %= billion; {
	case p.Seconds > 0 && p.Nanos < 0:
		p.Seconds, p.Nanos = p.Seconds-1, p.Nanos+billion
	case p.Seconds < 0 && p.Nanos > 0:
		p.Seconds, p.Nanos = p.Seconds+1, p.Nanos-billion
	}
	return ok
}

func readInterval(dst, text []byte) ([]byte, error) {
	p, ok := ParsePeriod(text)
	if !ok {
		return nil, errSpelling
	}
	return p.Append(dst), nil
}

func readDuration(dst, text []byte) ([]byte, error) {
	p, ok := ParsePeriod(text)
	if !ok || !add(&p.Seconds, p.Days, secondsPerDay) || !p.carry() {
		return nil, errSpelling
	}
	if p.Months != 0 {
		return nil, errors.New("months vary in length; give the column --type COLUMN=interval")
	}
	p.Days = 0
	return p.Append(dst), nil
}
