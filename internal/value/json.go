package value

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/keydiff/keydiff/internal/jsontext"
)

// MaxDepth is how many lists and objects may lie one inside another.
const MaxDepth = 128

// ErrTooDeep reports a value or a type that is nested beyond MaxDepth.
var ErrTooDeep = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)

var errJSON = errors.New("nested values are read from JSON; export the column so, or --ignore it")

// jsonReader rewrites JSON in the one form: no spaces, members in order,
// numbers exact in the notation of floats, and only the escapes that must be.
type jsonReader struct {
	cursor
	Objects
	n       number
	scratch []byte
}

func (r *jsonReader) read(dst, text []byte) ([]byte, error) {
	r.cursor, r.members = text, r.members[:0]
	dst, err := r.value(dst, 0)
	if r.blanks(); err == nil && len(r.cursor) > 0 {
		err = errJSON
	}
	return dst, err
}

func (r *jsonReader) blanks() {
	for len(r.cursor) > 0 && r.cursor[0] <= ' ' && r.takeAny(" \t\r\n") {
		continue
	}
}

func (r *jsonReader) next(b byte) bool {
	r.blanks()
	return r.take(b)
}

func (r *jsonReader) value(dst []byte, depth int) ([]byte, error) {
	switch {
	case r.next('"'):
		return r.quoted(dst)
	case r.take('['):
		return r.container(append(dst, '['), ']', depth+1)
	case r.take('{'):
		return r.container(append(dst, '{'), '}', depth+1)
	}
	n := bytes.IndexAny(r.cursor, ",]} \t\r\n")
	if n < 0 {
		n = len(r.cursor)
	}
	word := r.cursor[:n]
	r.cursor = r.cursor[n:]
	if string(word) == "null" || string(word) == "true" || string(word) == "false" {
		return append(dst, word...), nil
	}
	if r.n.parse(word) {
		return r.n.appendShort(dst), nil
	}
	if name := nonFinite(word); name != "" {
		return append(append(append(dst, '"'), name...), '"'), nil
	}
	return nil, errJSON
}

func (r *jsonReader) container(dst []byte, closer byte, depth int) (_ []byte, err error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	if r.next(closer) {
		return append(dst, closer), nil
	}
	object := r.Begin()
	for {
		start := len(dst)
		if closer == '}' {
			if !r.next('"') {
				return nil, errJSON
			}
			if dst, err = r.quoted(dst); err != nil || !r.next(':') {
				return nil, errJSON
			}
			r.Member(start, len(dst))
			dst = append(dst, ':')
		}
		if dst, err = r.value(dst, depth); err != nil {
			return nil, err
		}
		if r.next(closer) {
			return append(r.Sort(dst, object), closer), nil
		}
		if !r.take(',') {
			return nil, errJSON
		}
		dst = append(dst, ',')
	}
}

// quoted rewrites a string whose opening quote has been taken.
func (r *jsonReader) quoted(dst []byte) ([]byte, error) {
	text := r.scratch[:0]
	for {
		n := 0
		for n < len(r.cursor) && r.cursor[n] != '"' && r.cursor[n] != '\\' {
			n++
		}
		text, r.cursor = append(text, r.cursor[:n]...), r.cursor[n:]
		if r.take('"') {
			r.scratch = text
			return AppendJSONString(dst, text), nil
		}
		if len(r.cursor) == 0 {
			return nil, errJSON
		}
		c, n, err := jsontext.Unescape(r.cursor)
		if err != nil {
			return nil, err
		}
		text, r.cursor = utf8.AppendRune(text, c), r.cursor[n:]
	}
}
