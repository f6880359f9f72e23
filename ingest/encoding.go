package ingest

import (
	"bytes"
	"fmt"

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
		return nil
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		in.skip(2)
		e = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		in.skip(2)
		e = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case e == nil:
		return nil
	}
	written, _ := e.NewEncoder().Bytes([]byte(replacement))
	in.replace(transform.NewReader(in.rest(), strict{e.NewDecoder(), written}))
	return nil
}

// replacement is what a decoder puts for bytes that it cannot read.
const replacement = "\uFFFD"

// strict spoils a replacement that the text did not have, so that the parser
// refuses it with its line.
type strict struct {
	transform.Transformer
	genuine []byte // the replacement in this encoding, if it has one
}

func (s strict) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	written, read, err := s.Transformer.Transform(dst, src, atEOF)
	found := bytes.Count(dst[:written], []byte(replacement))
	if found > 0 && (len(s.genuine) == 0 || found > bytes.Count(src[:read], s.genuine)) {
		dst[bytes.Index(dst, []byte(replacement))] = 0xC0
	}
	return written, read, err
}
