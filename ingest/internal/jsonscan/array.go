package jsonscan

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

var (
	errNoEnd   = errors.New("the JSON array does not end in ]; the file may be cut off")
	errTooLong = fmt.Errorf("a JSON value is longer than the limit of %d MiB", row.MaxSize>>20)
)

// edgeSize is how near the ends of a document the brackets of its array are looked for.
const edgeSize = 64 << 10

// FindArray returns where the elements lie in a document that is an array. They are checked
// as they are read, so only the ends are looked at.
func FindArray(doc *io.SectionReader) (start, end int64, err error) {
	edge := make([]byte, min(doc.Size(), edgeSize))
	if _, err := doc.ReadAt(edge, 0); err != nil {
		return 0, 0, err
	}
	start = int64(bytes.IndexByte(edge, '[') + 1)
	from := doc.Size() - int64(len(edge))
	if _, err := doc.ReadAt(edge, from); err != nil {
		return 0, 0, err
	}
	n, err := closingBracket(edge)
	return start, from + int64(n), err
}

func closingBracket(tail []byte) (int, error) {
	inside, closed := bytes.CutSuffix(bytes.TrimRightFunc(tail, unicode.IsSpace), []byte{']'})
	if !closed {
		return 0, errNoEnd
	}
	return len(inside), nil
}

// Unbracket is FindArray for a document that can be read only once. It returns the same
// lines without the array's brackets.
func Unbracket(doc io.Reader) io.Reader {
	return &unbracketed{doc: bufio.NewReaderSize(doc, 4*edgeSize)}
}

type unbracketed struct {
	doc    *bufio.Reader
	opened bool
}

func (u *unbracketed) Read(p []byte) (int, error) {
	held, err := u.doc.Peek(u.doc.Size())
	n := len(held) - edgeSize
	if errors.Is(err, io.EOF) {
		n, err = closingBracket(held)
	}
	switch {
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	n, err = u.doc.Read(p[:min(n, len(p))])
	if !u.opened {
		if i := bytes.IndexByte(p[:n], '['); i >= 0 {
			p[i], u.opened = ' ', true
		}
	}
	return n, err
}

// document reads tokens, and holds none that is longer than a row may be.
type document struct {
	*jsontext.Decoder
	r    io.Reader
	read int64
}

func newDocument(r io.Reader) *document {
	d := &document{r: r}
	d.Decoder = jsontext.NewDecoder(d, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return d
}

func (d *document) Read(p []byte) (int, error) {
	if d.read-d.InputOffset() > row.MaxSize {
		return 0, errTooLong
	}
	n, err := d.r.Read(p)
	d.read += int64(n)
	return n, err
}

// eachArray passes visit the path of each array that only objects lead to, as far as
// follow allows. visit must read past the array.
func (d *document) eachArray(path string, follow func(path string) bool, visit func(path string) error) error {
	switch kind := d.PeekKind(); {
	case kind == '[' && follow(path):
		return visit(strings.TrimPrefix(path, "."))
	case kind != '{' || !follow(path):
		return d.SkipValue()
	}
	_, err := d.ReadToken()
	for err == nil {
		var name jsontext.Token
		name, err = d.ReadToken()
		if err != nil || name.Kind() == '}' {
			break
		}
		err = d.eachArray(path+"."+name.String(), follow, visit)
	}
	return err
}

// FindMember returns where the elements lie of the array that a path of names, with dots
// between them, leads to. head is the start of the document, for advice.
func FindMember(doc io.Reader, head []byte, path string) (start, end int64, err error) {
	d, found := newDocument(doc), 0
	leadsThere := func(at string) bool { return strings.HasPrefix("."+path+".", at+".") }
	err = d.eachArray("", leadsThere, func(at string) error {
		if at != path {
			return d.SkipValue()
		}
		_, err := d.ReadToken()
		start, found = d.InputOffset(), found+1
		for err == nil && d.PeekKind() != ']' {
			err = d.SkipValue()
		}
		if err == nil {
			_, err = d.ReadToken()
		}
		end = d.InputOffset() - 1
		return err
	})
	if err != nil {
		return 0, 0, fmt.Errorf("the JSON is not valid: %w", err)
	}
	if _, err := d.ReadToken(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a fault
		return 0, 0, errors.New("more follows the JSON document, and a path can lead into only one")
	}
	switch found {
	case 0:
		if likely := LikelyPath(head, nil); likely != "" {
			return 0, 0, fmt.Errorf("there is no array at %q, but there is one at %q", path, likely)
		}
		return 0, 0, fmt.Errorf("there is no array at %q", path)
	case 1:
		return start, end, nil
	}
	return 0, 0, fmt.Errorf("the member %q is repeated", path)
}

// LikelyPath returns that of the first array in the start of a document whose first
// element is an object with the key's members, if there is one.
func LikelyPath(head []byte, key []string) (likely string) {
	d := newDocument(bytes.NewReader(head))
	// The walk ends at the array, or at an error if there is none.
	_ = d.eachArray("", func(string) bool { return true }, func(path string) (err error) {
		var members []string
		for depth := d.StackDepth(); err == nil; {
			var t jsontext.Token
			t, err = d.ReadToken()
			if kind, length := d.StackIndex(d.StackDepth()); err == nil && d.StackDepth() == depth+2 && kind == '{' && length%2 == 1 && !slices.Contains(members, t.String()) {
				members = append(members, t.String())
				if len(names.Unmatched(key, members)) == 0 {
					likely, err = path, io.EOF
				}
			}
			if d.StackDepth() == depth {
				break
			}
		}
		return err
	})
	return likely
}
