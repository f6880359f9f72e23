package value

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
)

// The characters that have a short escape in JSON, and its letters.
const escaped, escapeLetters = "\"\\\b\f\n\r\t", `"\bfnrt`

// AppendJSONString appends UTF-8 text as a JSON string, escaping only quotes,
// backslashes and control characters.
func AppendJSONString(dst, text []byte) []byte {
	dst = append(dst, '"')
	done := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, done = append(dst, text[done:i]...), i+1
		if short := strings.IndexByte(escaped, c); short >= 0 {
			dst = append(dst, '\\', escapeLetters[short])
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), text[i:done])
		}
	}
	return append(append(dst, text[done:]...), '"')
}

// Embedder returns a function that appends a cell of the given kind as it
// stands inside a nested value. It is for one goroutine.
func Embedder(kind Kind) Normalizer {
	var n number
	switch kind {
	case JSON:
		return Type{Kind: JSON}.Normalizer()
	case Int, Bool:
		return func(dst, form []byte) ([]byte, error) { return append(dst, form...), nil }
	case Decimal, Float:
		return func(dst, form []byte) ([]byte, error) {
			if !n.parse(form) {
				return AppendJSONString(dst, form), nil
			}
			return n.appendShort(dst), nil
		}
	}
	return func(dst, form []byte) ([]byte, error) { return AppendJSONString(dst, form), nil }
}

// Objects puts the members of JSON objects in order as they are written: by the
// bytes of their names, and as written where those are equal.
type Objects struct {
	members []member
	scratch []byte
}

type member struct{ start, nameEnd, end int }

// Begin starts an object, which may be inside another, and returns a mark for Sort.
func (o *Objects) Begin() int { return len(o.members) }

// Member notes that the next member's quoted name is at dst[start:nameEnd].
func (o *Objects) Member(start, nameEnd int) {
	o.members = append(o.members, member{start: start, nameEnd: nameEnd})
}

// Sort ends the object whose members, with commas between them, end dst.
func (o *Objects) Sort(dst []byte, mark int) []byte {
	members := o.members[mark:]
	o.members = o.members[:mark]
	byName := func(a, b member) int {
		return bytes.Compare(dst[a.start+1:a.nameEnd-1], dst[b.start+1:b.nameEnd-1])
	}
	if slices.IsSortedFunc(members, byName) {
		return dst
	}
	first, end := members[0].start, len(dst)
	for i := len(members) - 1; i >= 0; i-- {
		members[i].end, end = end, members[i].start-1
	}
	slices.SortStableFunc(members, byName)
	o.scratch = o.scratch[:0]
	for _, m := range members {
		o.scratch = append(append(o.scratch, dst[m.start:m.end]...), ',')
	}
	copy(dst[first:], o.scratch)
	return dst
}
