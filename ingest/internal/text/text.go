// Package text reads any text format in blocks, on many workers. A format
// supplies only a Parser.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

// Parser turns text into encoded rows, for one goroutine.
type Parser interface {
	// Parse appends to b, which has just been Reset, the whole rows at the start
	// of src, and returns the bytes used. b.Marks gets the offset in src of the
	// first row, then that past each row. last says that src ends the input. A
	// fault is a *SyntaxError.
	Parse(b *feed.Block, src []byte, last bool) (int, error)
	// Guess returns the offset of the likeliest first row start after src[0],
	// or -1. A wrong guess costs time but is never believed.
	Guess(src []byte) int
}

// Cutter is a Parser that can find the end of the last whole row without
// parsing, which lets a stream be parsed in parallel.
type Cutter interface {
	Cut(src []byte) int
}

// Checker is a Parser that may know that all the text which its last Parse used
// is UTF-8, which saves a pass over it.
type Checker interface {
	Checked() bool
}

// SyntaxError is a fault at an offset in the text given to Parse.
type SyntaxError struct {
	Offset int
	Err    error
}

func (e *SyntaxError) Error() string { return e.Err.Error() }

func (e *SyntaxError) Unwrap() error { return e.Err }

// Shift moves the offset of err, if it is a *SyntaxError, further on.
func Shift(err error, by int) error {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		syntax.Offset += by
	}
	return err
}

// NextLine is the Guess of a format with a row on each line.
func NextLine(src []byte) int {
	if i := bytes.IndexByte(src, '\n'); i >= 0 {
		return i + 1
	}
	return -1
}

// Input describes a text whose header has been read.
type Input struct {
	Name      string
	Schema    *arrow.Schema
	NewParser func() Parser
	// Line is the number of lines before the first row.
	Line int64
	// BlockSize is the size of one read. Results do not depend on it.
	BlockSize int
	// Position, if set, says how far a stream has come towards Size.
	Position func() int64
	Size     int64
	// Unchanged, if set, is asked after each scan whether the text stayed the same.
	Unchanged func() error
}

// defaultBlockSize lets a block and its encoded copy share a 512 KiB cache.
const defaultBlockSize = 128 << 10

// Faults that a header can have as well as a row.
var (
	ErrEncoding = errors.New("the text is not UTF-8; name its encoding with --encoding, such as --encoding windows-1252")
	ErrTooLong  = fmt.Errorf("a row is longer than the limit of %d MiB; a quote may never be closed", row.MaxSize>>20)
)

func (in *Input) blockSize() int {
	if in.BlockSize > 0 {
		return in.BlockSize
	}
	return defaultBlockSize
}

// verdict blames a text that changed, since that explains any other fault.
func (in *Input) verdict(err error) error {
	if in.Unchanged != nil {
		if changed := in.Unchanged(); changed != nil {
			return &fault.InputError{Place: in.Name, Err: changed}
		}
	}
	return err
}

// readSize is how much to hold when kept bytes of an unfinished row are left
// over. Doubling keeps the time for a long row linear.
func (in *Input) readSize(kept int) int {
	return min(max(in.blockSize(), 2*kept), row.MaxSize+len("\r\n"))
}

// parse is Parser.Parse with the checks that every format needs.
func parse(p Parser, b *feed.Block, src []byte, last bool) (int, error) {
	b.Reset()
	n, err := p.Parse(b, src, last)
	checked := src[:n]
	if c, ok := p.(Checker); ok && err == nil && c.Checked() {
		checked = nil
	}
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		placeInInput(err, src[syntax.Offset:], last)
		// A wrong encoding can also garble the faulty line.
		line, _, _ := bytes.Cut(src[syntax.Offset:], []byte{'\n'})
		if end := syntax.Offset + len(line); end < len(src) {
			checked = src[:end]
		} else {
			checked = src[:syntax.Offset]
		}
	}
	switch {
	case !row.Valid(checked):
		return 0, &SyntaxError{Offset: validPrefix(checked), Err: ErrEncoding}
	case err == nil && n == 0 && len(src) > row.MaxSize+1:
		return 0, &SyntaxError{Err: ErrTooLong}
	}
	return n, err
}

func validPrefix(text []byte) (n int) {
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		n += size
	}
	return n
}

// lineCount counts physical lines, whichever of LF, CRLF and CR ends them.
type lineCount struct{ lf, cr int64 }

func (c lineCount) after(text []byte) lineCount {
	return lineCount{c.lf + int64(bytes.Count(text, []byte{'\n'})), c.cr + int64(bytes.Count(text, []byte{'\r'}))}
}

// Lines returns the number of line ends in text.
func Lines(text []byte) int64 {
	c := lineCount{}.after(text)
	return max(c.lf, c.cr)
}

func (in *Input) place(c lineCount) string {
	return fmt.Sprintf("%s line %d", in.Name, in.Line+max(c.lf, c.cr)+1)
}
