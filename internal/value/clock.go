package value

// clock takes hours of up to so many digits, minutes, and any seconds, fraction
// and AM or PM.
func (c *cursor) clock(hourDigits int) (seconds int64, places []byte, ok bool) {
	hours, ok := c.number(1, hourDigits)
	// Oracle writes points between the parts, and ISO 8601 may write nothing.
	parted := c.takeAny(":.")
	minutes, hasMinutes := c.number(2, 2)
	if !ok || !hasMinutes || minutes > 59 {
		return 0, nil, false
	}
	if parted && c.takeAny(":.") || !parted && len(*c) > 0 && isDigit((*c)[0]) {
		if seconds, ok = c.number(2, 2); !ok || seconds > 59 {
			return 0, nil, false
		}
		places = c.fraction()
	}
	c.takeAny(" \u202f")
	if pm := c.word("pm"); pm || c.word("am") {
		if hours > 12 {
			return 0, nil, false
		}
		if hours %= 12; pm {
			hours += 12
		}
	}
	return hours*3600 + minutes*60 + seconds, places, true
}

// zone takes any Z, UTC or offset, and returns the seconds ahead of UTC.
func (c *cursor) zone() (offset int64, ok bool) {
	c.spaces()
	_ = c.word("z") || c.word("utc") || c.word("gmt")
	negative := c.take('-')
	if !negative && !c.take('+') {
		return 0, true
	}
	hours, ok := c.number(1, 2)
	offset, ok = hours*3600, ok && hours < 24
	for unit := int64(60); ok && unit > 0 && (c.take(':') || len(*c) > 0 && isDigit((*c)[0])); unit /= 60 {
		var n int64
		n, ok = c.number(2, 2)
		offset, ok = offset+n*unit, ok && n < 60
	}
	if c.spaces(); negative {
		offset = -offset
	}
	c.word("utc")
	return offset, ok
}

// era takes the BC of PostgreSQL or the (BC) of DuckDB.
func (c *cursor) era() bool {
	c.spaces()
	rest := *c
	if rest.take('('); !rest.word("bc") {
		return false
	}
	rest.take(')')
	*c = rest
	return true
}

func signedClock(text []byte) (negative bool, seconds int64, places []byte, ok bool) {
	c := cursor(text)
	negative = c.sign()
	seconds, places, ok = c.clock(15)
	return negative && (seconds > 0 || len(places) > 0), seconds, places, ok && len(c) == 0 && seconds >= 0
}

func readTime(dst, text []byte) ([]byte, error) {
	negative, seconds, places, ok := signedClock(text)
	if !ok {
		return nil, errSpelling
	}
	if negative {
		dst = append(dst, '-')
	}
	var s Slot
	return appendFraction(append(dst, s[:s.PutTime(seconds, 0)]...), places), nil
}

// ParseTime is the inverse of PutTime.
func ParseTime(text []byte) (seconds, nanoseconds int64, ok bool) {
	negative, seconds, places, ok := signedClock(text)
	nanoseconds, exact := nanos(places)
	if negative {
		seconds, nanoseconds = -seconds, -nanoseconds
	}
	return seconds, nanoseconds, ok && exact
}
