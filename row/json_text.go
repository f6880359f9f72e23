package row

import (
	"encoding/binary"
	"encoding/json"
)

// isPlain reports whether text has no byte that a string must escape.
func isPlain(text []byte) bool {
	const ones, low, high = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F, 0x8080808080808080
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		ascii := word & low
		// Each term sets the top bit of every byte but those that it looks for.
		plain := ((ascii ^ ones*'"') + low) & ((ascii ^ ones*'\\') + low) & (ascii + ones*(0x80-' '))
		if (plain|word)&high != high {
			return false
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i == len(text)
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
