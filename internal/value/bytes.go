package value

import (
	"bytes"
	"encoding/hex"
	"strconv"
)

// AppendBinary appends the form of raw bytes.
func AppendBinary(dst, raw []byte) []byte {
	return hex.AppendEncode(append(dst, '\\', 'x'), raw)
}

// ParseBinary appends the bytes of a Binary form to dst.
func ParseBinary(dst, text []byte) ([]byte, bool) {
	digits, ok := bytes.CutPrefix(text, []byte(`\x`))
	dst, err := hex.AppendDecode(dst, digits)
	return dst, ok && err == nil
}

// readBinary reads hex after \x or 0x. Any other text stands for its own bytes,
// with \xHH for one byte as DuckDB writes it.
func readBinary(dst, text []byte) ([]byte, error) {
	dst = append(dst, '\\', 'x')
	if len(text) >= 2 && (text[0] == '\\' || text[0] == '0' && len(text) > 2) && text[1] == 'x' {
		if out, ok := appendHex(dst, text[2:]); ok {
			return out, nil
		}
	}
	for len(text) > 0 {
		if len(text) >= 4 && text[0] == '\\' && text[1] == 'x' {
			if out, ok := appendHex(dst, text[2:4]); ok {
				dst, text = out, text[4:]
				continue
			}
		}
		dst, text = hex.AppendEncode(dst, text[:1]), text[1:]
	}
	return dst, nil
}

func readBinary16(dst, text []byte) ([]byte, error) {
	const hyphenated = 36
	var room [hyphenated]byte
	if uuid, err := readUUID(room[:0], text); err == nil {
		return append(append(dst, '\\', 'x'), bytes.ReplaceAll(uuid, []byte{'-'}, nil)...), nil
	}
	return readBinary(dst, text)
}

// appendHex appends pairs of hex digits in lower case.
func appendHex(dst, digits []byte) ([]byte, bool) {
	for _, c := range digits {
		if !isDigit(c) && (c|0x20)-'a' > 5 {
			return dst, false
		}
		dst = append(dst, c|0x20)
	}
	return dst, len(digits)%2 == 0
}

// uuidGroups are the numbers of bytes between a UUID's hyphens.
var uuidGroups = [...]int{4, 2, 2, 2, 6}

// AppendUUID appends the form of a UUID's 16 bytes.
func AppendUUID(dst, raw []byte) []byte {
	for _, n := range uuidGroups {
		dst, raw = append(hex.AppendEncode(dst, raw[:n]), '-'), raw[n:]
	}
	return dst[:len(dst)-1]
}

func readUUID(dst, text []byte) ([]byte, error) {
	c := cursor(bytes.TrimPrefix(text, []byte(`\x`)))
	braced := c.take('{')
	for i, n := range uuidGroups {
		if i > 0 {
			c.take('-')
			dst = append(dst, '-')
		}
		var ok bool
		if dst, ok = appendHex(dst, c[:min(2*n, len(c))]); !ok || len(c) < 2*n {
			return nil, errSpelling
		}
		c = c[2*n:]
	}
	if braced != c.take('}') || len(c) > 0 {
		return nil, errSpelling
	}
	return dst, nil
}

func readBool(dst, text []byte) ([]byte, error) {
	for i, word := range [...]string{"true", "false", "t", "f", "1", "0", "yes", "no", "y", "n", "on", "off", "1.0", "0.0"} {
		if is(text, word) {
			return strconv.AppendBool(dst, i%2 == 0), nil
		}
	}
	return nil, errSpelling
}

// readBit reads a Bool as 1 or 0, as databases without the type keep it.
func readBit(dst, text []byte) ([]byte, error) {
	out, err := readBool(dst, text)
	switch {
	case err != nil:
		return dst, Type{Kind: Bool}.misfit(text, err)
	case out[len(dst)] == 't':
		return append(dst, '1'), nil
	}
	return append(dst, '0'), nil
}
