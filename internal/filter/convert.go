package filter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/types"

	"github.com/keydiff/keydiff/internal/value"
)

// typeOf returns the type that toGo gives a kind.
func typeOf(k value.Kind) types.Type {
	switch c := classOf(k); {
	case k == value.JSON, c == asNumber:
		return types.Any
	case c == asInstant:
		return types.TypeOf(time.Time{})
	case c == asBool:
		return types.Bool
	}
	return types.String
}

// toGo gives a cell to the virtual machine.
func toGo(s *scalar, k value.Kind) (any, error) {
	switch {
	case s.null(s.class):
		return nil, nil
	case k == value.JSON:
		return fromJSON(s.text)
	case s.class == asBool:
		return truth(s)
	case s.class == asNumber, s.class == asInstant:
		return toQuantity(string(s.text))
	}
	return string(s.text), nil
}

// toQuantity reads text, alone or in a list, as a number or a time. A list that
// holds NULL is NULL.
func toQuantity(v any) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i := range v {
			out[i], err = toQuantity(v[i])
			if err != nil {
				return nil, err
			}
		}
		return complete(out)
	case []string:
		list := make([]any, len(v))
		for i, text := range v {
			list[i] = text
		}
		return toQuantity(list)
	case string:
		if !strings.Contains(v, ".") { // Atoi is slow to fail.
			if n, err := strconv.Atoi(strings.TrimSpace(v)); err == nil {
				return n, nil
			}
		} else if x, err := strconv.ParseFloat(v, 64); err == nil {
			return x, nil
		}
		switch s := (scalar{text: []byte(v)}); {
		case blank(s.text):
			return nil, nil
		case s.read(asNumber):
			return s.number, nil
		case s.read(asInstant):
			return time.Parse(time.DateTime, string(s.form))
		default:
			return nil, s.isNot(asNumber)
		}
	}
	return v, nil
}

// fromJSON keeps every digit of a whole number that fits 64 bits.
func fromJSON(text []byte) (any, error) {
	if !json.Valid(text) {
		return nil, fmt.Errorf("%v is not JSON", &scalar{text: text})
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var nested any
	err := decoder.Decode(&nested)
	return withNumbers(nested), err
}

func withNumbers(nested any) any {
	switch v := nested.(type) {
	case json.Number:
		if n, err := strconv.Atoi(string(v)); err == nil {
			return n
		}
		x, _ := v.Float64() // out of range, it is an infinity
		return x
	case []any:
		for i := range v {
			v[i] = withNumbers(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = withNumbers(v[name])
		}
	}
	return nested
}

// fromGo spells a result of the virtual machine.
func fromGo(v any) ([]byte, class, error) {
	switch v := v.(type) {
	case nil:
		return nil, asText, nil
	case string:
		return append([]byte{}, v...), asText, nil
	case bool:
		return strconv.AppendBool(nil, v), asBool, nil
	case float64:
		return strconv.AppendFloat(make([]byte, 0, 24), v, 'g', -1, 64), asNumber, nil
	case time.Time:
		return v.UTC().AppendFormat(nil, time.RFC3339Nano), asInstant, nil
	}
	if n := reflect.ValueOf(v); n.CanInt() {
		return strconv.AppendInt(nil, n.Int(), 10), asNumber, nil
	}
	text, err := json.Marshal(v)
	return text, asText, err
}

// classOfType returns the class of every value of a type, if they share one.
func classOfType(t reflect.Type) (class, bool) {
	if t == nil || t.Kind() == reflect.Interface {
		return asText, false
	}
	_, c, _ := fromGo(reflect.Zero(t).Interface())
	return c, true
}
