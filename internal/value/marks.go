package value

import (
	"bytes"
	"fmt"
	"strings"
)

// marks are the characters that a layout puts among a number's digits.
type marks struct {
	point byte
	// groups has every character that may set off thousands.
	groups   string
	declared bool
}

func parseMarks(layout string) (marks, error) {
	const others = "' \u00a0\u202f\u2019"
	switch strings.Map(dropDigit, layout) {
	case "":
		if layout == "" {
			return marks{'.', "," + others, false}, nil
		}
	case ",.", " .", "'.", ".":
		if layout != "1.234" {
			return marks{'.', "," + others, true}, nil
		}
		return marks{',', "." + others, true}, nil
	case ".,", " ,", "',", ",":
		if layout != "1,234" {
			return marks{',', "." + others, true}, nil
		}
		return marks{'.', "," + others, true}, nil
	}
	return marks{}, fmt.Errorf("%q is not a layout of numbers; use 1,234.5 or 1.234,5", layout)
}

func dropDigit(r rune) rune {
	if '0' <= r && r <= '9' || r == '#' {
		return -1
	}
	return r
}

// strip appends text without its group marks and with "." as its point.
func (m marks) strip(dst, text []byte, kind Kind) ([]byte, error) {
	c := cursor(text)
	if c.sign() {
		dst = append(dst, '-')
	}
	first := c.digits()
	dst = append(dst, first...)
	groups, last, regular := 0, 3, true
	for c.takeAny(m.groups) {
		// Groups before the last have two digits in India.
		regular = regular && (last == 2 || last == 3) && len(first) > 0 && len(first) <= 3 && first[0] != '0'
		group := c.digits()
		dst, last = append(dst, group...), len(group)
		groups++
	}
	pointed := c.take(m.point)
	if pointed {
		dst = append(dst, '.')
	}
	regular = regular && last == 3 && bytes.IndexByte(c, ',') < 0
	if !m.declared && len(first) > 0 && bytes.IndexByte(text, ',') >= 0 && (!regular || groups == 1 && !pointed) {
		return dst, fmt.Errorf("its comma may mark thousands or the fraction; give the column --type COLUMN=%[1]s:1,234.5 or --type COLUMN=%[1]s:1.234,5", kind)
	}
	if !regular {
		return dst, errSpelling
	}
	return append(dst, c...), nil
}
