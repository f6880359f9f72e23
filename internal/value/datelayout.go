package value

import (
	"fmt"
	"strings"
)

// dateLayout is what a layout settles. Separators, month names and the time of
// day are unambiguous, so they are read in any usual spelling.
type dateLayout struct {
	// order has the letters y, m and d as the date has those parts, or is empty.
	order     string
	shortYear bool
	// epochPlaces is, for a count of time from 1970, the number of its digits that
	// are a fraction of a second, and otherwise -1.
	epochPlaces int
}

func parseDateLayout(layout string) (dateLayout, error) {
	l := dateLayout{epochPlaces: -1}
	if places, ok := map[string]int{"unix": 0, "unix_ms": 3, "unix_us": 6, "unix_ns": 9}[strings.ToLower(layout)]; ok {
		l.epochPlaces = places
		return l, nil
	}
	if layout == "" {
		return l, nil
	}
	// The layouts of strftime and of Go are taken too.
	spelt := strings.NewReplacer(
		"%Y", "yyyy", "%y", "yy", "%m", "m", "%b", "m", "%B", "m", "%d", "d", "%e", "d",
		"2006", "yyyy", "06", "yy", "January", "m", "Jan", "m", "01", "m", "02", "d", "1", "m", "2", "d",
	).Replace(layout)
	spelt = strings.ToLower(spelt)
	for _, c := range spelt {
		if len(l.order) == 3 || c == 'h' {
			break
		}
		if strings.ContainsRune("ymd", c) && !strings.ContainsRune(l.order, c) {
			l.order += string(c)
		}
	}
	if len(l.order) < 3 {
		return l, fmt.Errorf("%q is not a layout of dates; use one such as DD/MM/YYYY, MM/DD/YY, unix or unix_ms", layout)
	}
	l.shortYear = !strings.Contains(spelt, "yyyy")
	return l, nil
}

var monthNames = [...]string{
	"january", "february", "march", "april", "may", "june",
	"july", "august", "september", "october", "november", "december",
}

// datePart is a number of so many digits, or with none a month's name.
type datePart struct {
	n      int64
	digits int
}

func (c *cursor) datePart(most int) (datePart, bool) {
	before := len(*c)
	if n, ok := c.number(1, most); ok {
		return datePart{n, before - len(*c)}, true
	}
	word := c.letters()
	for i, name := range monthNames {
		if len(word) >= 3 && len(word) <= len(name) && is(word, name[:len(word)]) {
			return datePart{n: int64(i + 1)}, true
		}
	}
	return datePart{}, false
}

// dateParts takes three parts, which if they run together are in l's order.
func (l *dateLayout) dateParts(c *cursor) (parts [3]datePart, ok bool) {
	const yearDigits = 12
	ahead := *c
	run := len(ahead.digits())
	joined := (run == 8 || run == 14 || run == 6 && l.shortYear) && (len(ahead) == 0 || ahead[0] != '-')
	for i := range parts {
		most := yearDigits
		if joined {
			most = 2
			if run != 6 && (l.order == "" && i == 0 || l.order != "" && l.order[i] == 'y') {
				most = 4
			}
		} else if i > 0 {
			c.takeAny("-/.,")
			c.spaces()
		}
		if parts[i], ok = c.datePart(most); !ok {
			break
		}
	}
	return parts, ok
}

// date takes a date, and returns its parts in the order year, month, day.
func (l *dateLayout) date(c *cursor, kind Kind) (year, month, day int64, err error) {
	negative := c.sign()
	p, ok := l.dateParts(c)
	order := l.order
	switch {
	case !ok:
		return 0, 0, 0, errSpelling
	case p[0].digits >= 4 && order != "ydm":
		order = "ymd"
	case p[0].digits == 0 && p[2].digits == 4:
		order = "mdy"
	case p[1].digits == 0 && p[2].digits == 4:
		order = "dmy"
	case order == "" && p[2].digits == 4:
		return 0, 0, 0, fmt.Errorf("the day or the month may come first; give the column --type COLUMN=%[1]s:DD/MM/YYYY or --type COLUMN=%[1]s:MM/DD/YYYY", kind)
	case order == "":
		return 0, 0, 0, fmt.Errorf("the order of its parts is not known; give the column a layout, such as --type COLUMN=%s:DD/MM/YY", kind)
	}
	y, m, d := p[strings.IndexByte(order, 'y')], p[strings.IndexByte(order, 'm')], p[strings.IndexByte(order, 'd')]
	switch {
	case d.digits == 0, d.digits > 2, m.digits > 2, y.digits < 4 && (y.digits != 2 || !l.shortYear):
		return 0, 0, 0, errSpelling
	case y.digits == 2:
		y.n = 1969 + (y.n+31)%100
	case negative:
		y.n = -y.n
	}
	return y.n, m.n, d.n, nil
}
