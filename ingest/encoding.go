package ingest

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// encodingNamed returns nil for UTF-8, which is checked and not decoded.
func encodingNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	e, _ := htmlindex.Get(name)
	if e == nil {
		e, _ = ianaindex.IANA.Encoding(name)
	}
	switch e {
	case nil, encoding.Replacement:
		return nil, fmt.Errorf("unknown encoding %q; use a standard name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis", name)
	case unicode.UTF8:
		return nil, nil
	}
	return e, nil
}

// decode makes the input UTF-8 with no byte-order mark. A mark outranks e.
func (in *input) decode(e encoding.Encoding) error {
	head, _, err := in.peek(3)
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(head, []byte("\uFEFF")):
		in.skip(3)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		in.replace(transform.NewReader(in.rest(), unicode.BOMOverride(nil)))
	case e != nil:
		var t transform.Transformer = e.NewDecoder()
		if _, err := e.NewEncoder().String(string(utf8.RuneError)); err != nil {
			t = strict{t}
		}
		in.replace(transform.NewReader(in.rest(), t))
	}
	return nil
}

// strict spoils the U+FFFD that a decoder puts for bytes that it cannot read, so
// that the parser refuses them with their line.
type strict struct{ transform.Transformer }

func (s strict) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	written, read, err := s.Transformer.Transform(dst, src, atEOF)
	if at := bytes.Index(dst[:written], []byte(string(utf8.RuneError))); at >= 0 {
		dst[at] = 0xC0
	}
	return written, read, err
}
