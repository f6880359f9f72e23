package value

import "bytes"

// Item is an element of a list, or with a Name a member of an object.
type Item struct {
	// Name is text, and Value is JSON.
	Name, Value []byte
}

// Split appends the items of the form of a list or of an object, and reports
// whether it is one.
func Split(dst []Item, form []byte, object bool) ([]Item, bool) {
	ends := "[]"
	if object {
		ends = "{}"
	}
	if len(form) < 2 || form[0] != ends[0] || form[len(form)-1] != ends[1] {
		return dst, false
	}
	var name []byte
	start, depth, quoted := 1, 0, false
	for i := 1; i < len(form); i++ {
		switch c := form[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && c == ':':
			name, start = Unembed(form[start:i], Text), i+1
		case depth == 0 && (c == ',' || i == len(form)-1) && len(form) > 2:
			if object != (name != nil) {
				return dst, false
			}
			dst, name, start = append(dst, Item{name, form[start:i]}), nil, i+1
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return dst, start == len(form) || len(form) == 2
}

// Unembed is the inverse of an Embedder: it returns the cell that a JSON value
// stands for, or nil for NULL.
func Unembed(json []byte, kind Kind) []byte {
	switch {
	case string(json) == "null":
		return nil
	case kind == JSON || len(json) < 2 || json[0] != '"':
		return json
	case bytes.IndexByte(json, '\\') < 0:
		return json[1 : len(json)-1]
	}
	r := jsonReader{cursor: json[1:]}
	if _, err := r.quoted(nil); err != nil {
		return json
	}
	return r.scratch
}
