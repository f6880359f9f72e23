package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// dates reads the spellings of a Date, Timestamp or TimestampTZ.
type dates struct {
	kind Kind
	dateLayout
	n       number
	scratch []byte
}

func dateReader(t Type) (Normalizer, error) {
	l, err := parseDateLayout(t.Layout)
	return (&dates{kind: t.Kind, dateLayout: l}).read, err
}

// moment is a date with a time of day, in a zone that is offset seconds ahead
// of UTC.
type moment struct {
	days, clock, offset int64
	places              []byte
}

func (m *moment) seconds() int64 { return m.days*secondsPerDay + m.clock - m.offset }

func (r *dates) read(dst, text []byte) ([]byte, error) {
	if r.order != "ydm" && plainDate(text) {
		if r.kind == Date && len(text) == 10 {
			return append(dst, text...), nil
		}
		if r.kind != Date && len(text) >= 19 && (text[10] == ' ' || text[10] == 'T') && plainClock(text[11:]) {
			c := cursor(text[19:])
			places := c.fraction()
			if string(c) == "" || string(c) == "Z" || string(c) == "+00" || string(c) == "+00:00" {
				dst = append(dst, text[:19]...)
				dst[len(dst)-9] = ' '
				return r.finish(dst, places), nil
			}
		}
	}
	var s Slot
	if word := nonFinite(text); word != "" && word != "NaN" {
		return append(dst, s[:s.PutInfinity(word[0] == '-')]...), nil
	}
	// MySQL's zero date is no day of any year, and equals only itself.
	if zero := "0000-00-00 00:00:00"; bytes.HasPrefix(text, []byte(zero[:10])) && len(bytes.Trim(text, "0-:. Z")) == 0 {
		if r.kind == Date {
			return append(dst, zero[:10]...), nil
		}
		return r.finish(append(dst, zero...), nil), nil
	}
	m, err := r.moment(text)
	switch {
	case err != nil:
		return nil, err
	case r.kind != Date:
		return r.finish(append(dst, s[:s.PutTimestamp(m.seconds(), 0)]...), m.places), nil
	case m.clock != 0 || len(m.places) > 0:
		return nil, errors.New("it has a time of day; give the column --type COLUMN=timestamp")
	}
	return append(dst, s[:s.PutDate(m.days)]...), nil
}

func (r *dates) finish(dst, places []byte) []byte {
	if dst = appendFraction(dst, places); r.kind == TimestampTZ {
		dst = append(dst, 'Z')
	}
	return dst
}

// fits reports whether each of eight bytes lies between those of low and high.
func fits(text []byte, low, high uint64) bool {
	const tops = 0x8080808080808080
	w := binary.BigEndian.Uint64(text)
	return ((w|tops)-low)&((high|tops)-w)&^w&tops == tops
}

// plainDate reports whether text starts with a valid YYYY-MM-DD, 29 February
// aside.
func plainDate(text []byte) bool {
	if len(text) < 10 || !fits(text, 0x303030302D30302D, 0x393939392D31392D) || !isDigit(text[9]) || !isDigit(text[8]) {
		return false
	}
	month, day := text[5]&1*10+text[6]&15, text[8]&15*10+text[9]&15
	return day-1 < monthLength[month&31]
}

func plainClock(text []byte) bool {
	return fits(text, 0x30303A30303A3030, 0x32393A35393A3539) && text[0]&3*10+text[1]&15 < 24
}

func (r *dates) moment(text []byte) (m moment, err error) {
	if r.epochPlaces >= 0 && r.n.parse(text) {
		return r.sinceEpoch()
	}
	c := cursor(text)
	year, month, day, err := r.date(&c, r.kind)
	if err != nil {
		if r.n.parse(text) {
			err = fmt.Errorf("if it counts from 1970, give the column --type COLUMN=%s:unix, or unix_ms", r.kind)
		}
		return m, err
	}
	bc := c.era()
	c.takeAny("Tt,")
	c.spaces()
	if len(c) > 0 && isDigit(c[0]) {
		var ok bool
		if m.clock, m.places, ok = c.clock(2); !ok || m.clock > secondsPerDay {
			return m, errSpelling
		}
		if m.offset, ok = c.zone(); !ok {
			return m, errSpelling
		}
	}
	if bc || c.era() {
		year = 1 - year
	}
	if len(c.letters()) > 0 && len(c) == 0 {
		return m, errors.New("the name of a zone may stand for several offsets; export it with an offset, such as +01:00")
	}
	var ok bool
	if m.days, ok = daysOf(year, month, day); !ok || len(c) > 0 || magnitude(m.days) > 1<<63/secondsPerDay+1 {
		return m, errSpelling
	}
	return m, nil
}

// sinceEpoch reads r.n as a count from 1970.
func (r *dates) sinceEpoch() (m moment, err error) {
	n := &r.n
	if n.point -= r.epochPlaces; n.point > 12 || n.point < -9 {
		return m, errors.New("it is out of range; the layouts are unix, unix_ms, unix_us and unix_ns")
	}
	r.scratch = n.appendPlain(r.scratch[:0])
	c := cursor(r.scratch)
	negative := c.sign()
	seconds, _ := c.number(1, 12)
	m.places = c.fraction()
	if negative {
		seconds = -seconds
		if last := len(m.places) - 1; last >= 0 {
			for i, d := range m.places {
				m.places[i] = '9' - d + '0'
			}
			m.places[last]++
			seconds--
		}
	}
	m.days, m.clock = floorDiv(seconds, secondsPerDay)
	return m, nil
}

// ParseTimestamp returns the time from 1970 to a finite Date, Timestamp or
// TimestampTZ, and whether text is one that nanoseconds can hold.
func ParseTimestamp(text []byte) (seconds, nanoseconds int64, ok bool) {
	if plainDate(text) && (len(text) == 10 || len(text) >= 19 && text[10] == ' ' && plainClock(text[11:])) {
		pair := func(at int) int64 { return int64(text[at]&15*10 + text[at+1]&15) }
		days, _ := daysOf(pair(0)*100+pair(2), pair(5), pair(8))
		if seconds = days * secondsPerDay; len(text) == 10 {
			return seconds, 0, true
		}
		c := cursor(text[19:])
		nanoseconds, ok = nanos(c.fraction())
		if c.take('Z'); len(c) == 0 {
			return seconds + pair(11)*3600 + pair(14)*60 + pair(17), nanoseconds, ok
		}
	}
	r := dates{epochPlaces: -1}
	m, err := r.moment(text)
	nanoseconds, ok = nanos(m.places)
	return m.seconds(), nanoseconds, ok && err == nil
}
