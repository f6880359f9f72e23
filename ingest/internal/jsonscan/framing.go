package jsonscan

import (
	"bytes"
	"errors"

	"github.com/keydiff/keydiff/ingest/internal/text"
)

// Framing is how a text sets its objects apart.
type Framing uint8

const (
	// Lines have whole objects.
	Lines Framing = iota
	// Elements are what lies between the brackets of an array.
	Elements
)

var (
	errNotElement = errors.New("an element of the array is not an object")
	errNoComma    = errors.New("an object of the array is followed by neither a comma nor the array's end")
	errOpenObject = errors.New("an object of the array is never closed")
)

// objectReader is the part of a pass that reads one object.
type objectReader interface {
	// read reads the object that starts src and ends within limit, and returns its length.
	read(src []byte, limit int) (int, error)
	// keep says that the last object read is whole, and where the next may start.
	keep(end int) error
}

// frame passes r each whole object of src, and returns the bytes used.
func (f Framing) frame(src []byte, last bool, r objectReader) (int, error) {
	if f == Lines {
		return lines(src, last, r)
	}
	return elements(src, last, r)
}

func lines(src []byte, last bool, r objectReader) (int, error) {
	if !last {
		src = src[:cut(src)]
	}
	for pos, end := 0, 0; ; {
		pos = skipSpace(src, pos)
		if pos == len(src) {
			return pos, nil
		}
		if pos >= end {
			end = pos + bytes.IndexByte(src[pos:], '\n')
			if end < pos {
				end = len(src)
			}
		}
		n, err := r.read(src[pos:], end-pos)
		if err == nil {
			err = r.keep(pos + n)
		}
		if err != nil {
			return pos, &text.SyntaxError{Offset: pos, Err: err}
		}
		pos += n
	}
}

// cut returns the length of src's whole lines.
func cut(src []byte) int {
	if i := bytes.LastIndexByte(src, '\n'); i >= 0 {
		return i + 1
	}
	return bytes.LastIndexByte(src, '\r') + 1
}

// elements takes each object with the comma after it, so that any of them can be read
// again together.
func elements(src []byte, last bool, r objectReader) (int, error) {
	for pos := 0; ; {
		pos = skipSpace(src, pos)
		if pos == len(src) {
			return pos, nil
		}
		if src[pos] != '{' {
			return pos, &text.SyntaxError{Offset: pos, Err: errNotElement}
		}
		n, err := r.read(src[pos:], len(src)-pos)
		end := skipSpace(src, pos+n)
		switch {
		case !last && (err == nil && end == len(src) || err != nil && nestedEnd(src, pos) == len(src)):
			return pos, nil // it may go on
		case errors.Is(err, errUnclosed):
			err = errOpenObject
		case err != nil:
		case end < len(src) && src[end] != ',':
			pos, err = end, errNoComma
		default:
			end = min(end+1, len(src))
			err = r.keep(end)
		}
		if err != nil {
			return pos, &text.SyntaxError{Offset: pos, Err: err}
		}
		pos = end
	}
}

// Guess implements text.Parser. Among elements it takes an object from which a long run of
// others follows, since an array inside an object mostly ends sooner.
func (f Framing) Guess(src []byte) int {
	const evidence = 16 << 10
	if f == Lines {
		return text.NextLine(src)
	}
	for start := 1; start+evidence < len(src); {
		next := bytes.IndexByte(src[start:], '{')
		if next < 0 {
			break
		}
		start += next
		if !bytes.HasSuffix(bytes.TrimRight(src[:start], " \t\r\n"), []byte{','}) {
			start++
			continue
		}
		end := runEnd(src, start)
		if end == len(src) && start+evidence < end {
			return start
		}
		start = end
	}
	return -1
}

// runEnd returns where the objects from src[at] on, with commas between them, stop.
func runEnd(src []byte, at int) int {
	for at < len(src) && src[at] == '{' {
		at = skipSpace(src, nestedEnd(src, at))
		if at == len(src) || src[at] != ',' {
			break
		}
		at = skipSpace(src, at+1)
	}
	return at
}

// parserOf returns a parser that can be cut at line ends, if the framing allows that.
func (f Framing) parserOf(p text.Parser) text.Parser {
	if f == Lines {
		return lineCutter{p}
	}
	return p
}

type lineCutter struct{ text.Parser }

func (lineCutter) Cut(src []byte) int { return cut(src) }
