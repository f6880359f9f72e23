// Package jsontext encodes the JSON that keydiff prints, and reads the escapes of
// JSON strings.
package jsontext

import (
	"bytes"
	"encoding/json"
)

// Marshal returns v as one line, with its line break, in which <, > and & are
// themselves.
func Marshal(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return text.Bytes(), err
}
