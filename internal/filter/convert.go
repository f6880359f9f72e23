package filter

import (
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
		var nested any
		err := json.Unmarshal(s.text, &nested)
		return nested, err
	case s.class == asBool:
		return truth(s)
	case s.class == asNumber, s.class == asInstant:
		return toQuantity(string(s.text))
	}
	return string(s.text), nil
}

// toQuantity reads text, alone or in a list, as a number or a time.
func toQuantity(v any) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			out[i], err = toQuantity(v[i])
		}
		return out, err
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

// listOf reads a cell that has one value or, as a JSON array, several.
func listOf(text string) (list []any, err error) {
	if !strings.HasPrefix(text, "[") {
		return []any{text}, nil
	}
	if err := json.Unmarshal([]byte(text), &list); err != nil {
		return nil, fmt.Errorf("%v is not a list: %w", &scalar{text: []byte(text)}, err)
	}
	return list, nil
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

func scalarOf(v any) (*scalar, error) {
	text, c, err := fromGo(v)
	return &scalar{text: text, class: c}, err
}

// classOfType returns the class of every value of a type, if they share one.
func classOfType(t reflect.Type) (class, bool) {
	if t == nil || t.Kind() == reflect.Interface {
		return asText, false
	}
	_, c, _ := fromGo(reflect.Zero(t).Interface())
	return c, true
}
