package value

import (
	"strings"
	"unicode/utf8"
)

// cursor is the text that a reader has yet to take.
type cursor []byte

func (c *cursor) take(b byte) bool {
	if len(*c) == 0 || (*c)[0] != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

// takeAny takes one of the characters of set.
func (c *cursor) takeAny(set string) bool {
	r, size := utf8.DecodeRune(*c)
	if size == 0 || !strings.ContainsRune(set, r) {
		return false
	}
	*c = (*c)[size:]
	return true
}

func (c *cursor) spaces() {
	for c.take(' ') {
		continue
	}
}

// sign takes a sign if there is one, and reports whether it is a minus.
func (c *cursor) sign() bool { return !c.take('+') && c.take('-') }

func (c *cursor) digits() []byte {
	text, n := *c, 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	*c = text[n:]
	return text[:n]
}

func (c *cursor) letters() []byte {
	text, n := *c, 0
	for n < len(text) && isLetter(text[n]) {
		n++
	}
	*c = text[n:]
	return text[:n]
}

// word takes the next letters if they are w, in any case.
func (c *cursor) word(w string) bool {
	rest := *c
	if !is(rest.letters(), w) {
		return false
	}
	*c = rest
	return true
}

// number takes up to most digits, and reports whether there were least.
func (c *cursor) number(least, most int) (v int64, ok bool) {
	text, n := *c, 0
	for ; n < most && n < len(text) && isDigit(text[n]); n++ {
		v = v*10 + int64(text[n]-'0')
	}
	*c = text[n:]
	return v, n >= least
}

// fraction takes a point and its digits, and returns those that matter.
func (c *cursor) fraction() []byte {
	if t := *c; len(t) < 2 || t[0] != '.' && t[0] != ',' || !isDigit(t[1]) {
		return nil
	}
	*c = (*c)[1:]
	places := c.digits()
	for len(places) > 0 && places[len(places)-1] == '0' {
		places = places[:len(places)-1]
	}
	return places
}

func appendFraction(dst, places []byte) []byte {
	if len(places) == 0 {
		return dst
	}
	return append(append(dst, '.'), places...)
}

// nanos returns a fraction in billionths, and whether that is exact.
func nanos(places []byte) (int64, bool) {
	c := cursor(places)
	n, _ := c.number(0, 9)
	for i := len(places); i < 9; i++ {
		n *= 10
	}
	return n, len(c) == 0
}
