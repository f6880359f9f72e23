package jsonrow

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
)

func appendString(dst, text []byte) []byte {
	const escaped, letters = "\"\\\n\r\t", `"\nrt`
	dst = append(dst, '"')
	for {
		n := plainPrefix(text)
		if dst = append(dst, text[:n]...); n == len(text) {
			return append(dst, '"')
		}
		if i := strings.IndexByte(escaped, text[n]); i >= 0 {
			dst = append(dst, '\\', letters[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, text[n])
		}
		text = text[n+1:]
	}
}

// plainPrefix counts the bytes before the first that a string must escape.
func plainPrefix(text []byte) int {
	const ones, low, high = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F, 0x8080808080808080
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		ascii := word & low
		// Each term sets the top bit of every byte but those that it looks for.
		plain := ((ascii ^ ones*'"') + low) & ((ascii ^ ones*'\\') + low) & (ascii + ones*(0x80-' '))
		if (plain|word)&high != high {
			break
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// isNumber decides for plain decimals, and asks the library about the rest.
func isNumber(text []byte) bool {
	if len(text) > 0 && text[0] == '-' {
		text = text[1:]
	}
	whole := digits(text)
	switch {
	case whole == 0, whole > 1 && text[0] == '0':
		return false
	case whole == len(text):
		return true
	case text[whole] == '.' && whole+1 < len(text) && whole+1+digits(text[whole+1:]) == len(text):
		return true
	}
	return digits(text[len(text)-1:]) == 1 && json.Valid(text)
}

func digits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return n
}
