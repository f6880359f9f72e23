package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/keydiff/keydiff/internal/value"
)

// arrayWriter returns what spells a PostgreSQL array, or a JSON list, as an array
// of this converter's values.
func (v *converter) arrayWriter() value.Normalizer {
	return func(dst, text []byte) ([]byte, error) {
		each := func(element []byte) ([]byte, error) { return v.form(nil, element) }
		if json.Valid(text) && bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
			return appendList(dst, text, v.kind == value.JSON, each)
		}
		return appendArray(dst, text, each)
	}
}

// arrayReader returns what gives an array of this converter's values one spelling.
func (v *converter) arrayReader() value.Normalizer {
	return func(dst, text []byte) ([]byte, error) {
		return appendArray(dst, text, func(element []byte) ([]byte, error) { return v.spelling(&v.a, element, false), nil })
	}
}

// appendList appends a JSON list as an array. Lists inside it are further
// dimensions, unless the elements are JSON themselves.
func appendList(dst, list []byte, ofJSON bool, each func([]byte) ([]byte, error)) ([]byte, error) {
	var elements []json.RawMessage
	err := json.Unmarshal(list, &elements)
	dst = append(dst, '{')
	for i := 0; i < len(elements) && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		var text string
		switch element := elements[i]; {
		case string(element) == "null":
			dst = append(dst, "NULL"...)
		case element[0] == '[' && !ofJSON:
			dst, err = appendList(dst, element, false, each)
		case element[0] == '"' && !ofJSON && json.Unmarshal(element, &text) == nil:
			dst, err = appendElement(dst, []byte(text), each)
		default:
			dst, err = appendElement(dst, element, each)
		}
	}
	return append(dst, '}'), err
}

// appendArray copies an array with each element replaced. Its shape is left for
// the server to judge.
func appendArray(dst, text []byte, each func([]byte) ([]byte, error)) (_ []byte, err error) {
	const blanks = " \t\r\n\v\f"
	start := bytes.IndexByte(text, '{')
	if start < 0 {
		return nil, fmt.Errorf("%.60q is neither an array such as {1,2} nor a JSON list", text)
	}
	dst = append(dst, bytes.Trim(text[:start], blanks)...) // its bounds
	var element []byte
	// kept is the length of element without the blanks that follow it.
	kept, quoted, literal := 0, false, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			element, literal = append(element, text[i]), true
			kept = len(element)
		case c == '"':
			quoted, literal = !quoted, true
		case !quoted && bytes.IndexByte([]byte(blanks), c) >= 0:
			if kept > 0 {
				element = append(element, c)
			}
		case quoted || c != '{' && c != '}' && c != ',':
			element = append(element, c)
			kept = len(element)
		default:
			if !literal && bytes.EqualFold(element[:kept], []byte("NULL")) {
				dst = append(dst, "NULL"...)
			} else if literal || kept > 0 {
				if dst, err = appendElement(dst, append([]byte{}, element[:kept]...), each); err != nil {
					return nil, err
				}
			}
			dst, element, kept, literal = append(dst, c), element[:0], 0, false
		}
	}
	if literal || kept > 0 {
		return nil, errors.New("the array does not end with a brace")
	}
	return dst, nil
}

func appendElement(dst, element []byte, each func([]byte) ([]byte, error)) ([]byte, error) {
	element, err := each(element)
	dst = append(dst, '"')
	for _, c := range element {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"'), err
}
