package xlsxscan

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/row"
)

var errXML = errors.New("the workbook's XML is damaged")

// tags reads the large, regular parts of a workbook. It does not allocate for
// each tag, which makes encoding/xml ten times slower on them.
type tags struct {
	r *bufio.Reader
	// The current tag: its name without a prefix, its attributes, and the raw
	// text before it. They are valid until the next call.
	name, attributes, before []byte
	closing, empty           bool
	long                     []byte
}

func newTags(r io.Reader) *tags { return &tags{r: bufio.NewReaderSize(r, 64<<10)} }

// next moves to the next tag. The input must not end first.
func (t *tags) next() error {
	chunk, err := t.r.ReadSlice('>')
	open := bytes.IndexByte(chunk, '<')
	if err != nil || open < 0 || chunk[open+1] == '!' {
		chunk, open, err = t.gather(chunk, err)
		if err != nil {
			return err
		}
	}
	tag := chunk[open+1 : len(chunk)-1]
	t.before = chunk[:open]
	t.closing = len(tag) > 0 && tag[0] == '/'
	if t.closing {
		tag = tag[1:]
	}
	t.empty = len(tag) > 0 && tag[len(tag)-1] == '/'
	if t.empty {
		tag = tag[:len(tag)-1]
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	t.name, t.attributes = tag[start:end], tag[end:]
	return nil
}

// gather reads on to the end of a tag, past long text, comments and CDATA, and
// returns where the tag opens.
func (t *tags) gather(chunk []byte, err error) ([]byte, int, error) {
	t.long = t.long[:0]
	for open := -1; ; chunk, err = t.r.ReadSlice('>') {
		if at := bytes.IndexByte(chunk, '<'); open < 0 && at >= 0 {
			open = len(t.long) + at
		}
		t.long = append(t.long, chunk...)
		switch {
		case err == io.EOF:
			return nil, 0, io.ErrUnexpectedEOF
		case len(t.long) > row.MaxSize:
			return nil, 0, text.ErrTooLong
		case errors.Is(err, bufio.ErrBufferFull), err == nil && open < 0:
		case err != nil:
			return nil, 0, err
		case bytes.HasPrefix(t.long[open:], []byte("<![CDATA[")):
			if data, whole := bytes.CutSuffix(t.long[open+len("<![CDATA["):], []byte("]]>")); whole {
				t.long, open = append(t.long[:open], html.EscapeString(string(data))...), -1
			}
		case bytes.HasPrefix(t.long[open:], []byte("<!--")):
			if bytes.HasSuffix(t.long, []byte("-->")) {
				t.long, open = t.long[:open], -1
			}
		default:
			return t.long, open, nil
		}
	}
}

func (t *tags) opens(name string) bool { return !t.closing && string(t.name) == name }

func (t *tags) ends(name string) bool { return (t.closing || t.empty) && string(t.name) == name }

// attribute takes the tag's next attribute. Its name is empty after the last.
func (t *tags) attribute() (name, value []byte) {
	s, i := t.attributes, 0
	for i < len(s) && s[i] != '"' && s[i] != '\'' {
		i++
	}
	end := i + 1
	for end < len(s) && s[end] != s[i] {
		end++
	}
	if end >= len(s) {
		return nil, nil
	}
	t.attributes, name = s[end+1:], s[:i]
	for len(name) > 0 && name[0] <= ' ' {
		name = name[1:]
	}
	for len(name) > 0 && name[len(name)-1] <= '=' {
		name = name[:len(name)-1]
	}
	return name, s[i+1 : end]
}

// richText appends the text of the element that the current tag opens, without
// its phonetic readings.
func (t *tags) richText(dst []byte, element string) ([]byte, error) {
	for phonetic := false; !t.ends(element); {
		if err := t.next(); err != nil {
			return dst, err
		}
		switch {
		case string(t.name) == "rPh":
			phonetic = !t.ends("rPh")
		case t.closing && string(t.name) == "t" && !phonetic:
			dst = unescape(dst, t.before)
			if len(dst) > maxStrings {
				return dst, errStrings
			}
		}
	}
	return dst, nil
}

// unescape appends the text that raw stands for.
func unescape(dst, raw []byte) []byte {
	if bytes.IndexByte(raw, '\r') >= 0 {
		raw = bytes.ReplaceAll(bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	for {
		i := bytes.IndexAny(raw, "&_")
		if i < 0 {
			return append(dst, raw...)
		}
		c, n := escaped(raw[i:])
		dst, raw = utf8.AppendRune(append(dst, raw[:i]...), c), raw[i+n:]
	}
}

// escaped reads an XML reference, or Excel's _xHHHH_, or else one byte.
func escaped(raw []byte) (c rune, n int) {
	if c, ok := codeUnit(raw); ok {
		if low, ok := codeUnit(raw[7:]); ok && utf16.IsSurrogate(c) {
			return utf16.DecodeRune(c, low), 14
		}
		return c, 7
	}
	name, _, ok := bytes.Cut(raw[1:min(len(raw), 12)], []byte{';'})
	if raw[0] != '&' || !ok {
		return rune(raw[0]), 1
	}
	digits, base := bytes.TrimPrefix(name, []byte("#")), 10
	if hex, ok := bytes.CutPrefix(name, []byte("#x")); ok {
		digits, base = hex, 16
	}
	if len(digits) == len(name) {
		c, _ = utf8.DecodeRuneInString(html.UnescapeString(string(raw[:len(name)+2])))
	} else if code, err := strconv.ParseInt(string(digits), base, 32); err == nil {
		c = rune(code)
	}
	return c, len(name) + 2
}

func codeUnit(raw []byte) (rune, bool) {
	if len(raw) < 7 || string(raw[:2]) != "_x" || raw[6] != '_' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(raw[2:6]), 16, 16)
	return rune(code), err == nil
}
