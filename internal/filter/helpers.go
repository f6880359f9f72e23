package filter

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// The functions that rewritten trees call. No expression can spell their names.
const (
	helperPrefix = "helper "

	testFunc     = helperPrefix + "test"
	quantityFunc = helperPrefix + "quantity"
	notBlankFunc = helperPrefix + "not blank"
	completeFunc = helperPrefix + "complete"
	elementsFunc = helperPrefix + "elements"
)

func isHelper(n *ast.IdentifierNode) bool { return strings.HasPrefix(n.Value, helperPrefix) }

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

func helpers() []expr.Option {
	unary := func(name string, do func(any) (any, error)) expr.Option {
		return expr.Function(name, func(p ...any) (any, error) { return do(p[0]) }, new(func(any) any))
	}
	test := func(p ...any) (any, error) { return p[0].(*evaluation).test(p[1].(int), p[2:]) }
	return []expr.Option{
		expr.Function(testFunc, test, new(func(any, int, ...any) bool)),
		unary(quantityFunc, toQuantity),
		unary(notBlankFunc, notBlank),
		unary(completeFunc, complete),
		unary(elementsFunc, elements),
	}
}

// notBlank makes NULL of blank text.
func notBlank(v any) (any, error) {
	if text, ok := v.(string); ok && blank([]byte(text)) {
		return nil, nil
	}
	return v, nil
}

// complete makes NULL of a list that holds one.
func complete(v any) (any, error) {
	if list, ok := v.([]any); ok && slices.Contains(list, nil) {
		return nil, nil
	}
	return v, nil
}

// elements returns what `in` looks among: a list, an object's names, or the one
// value or JSON array of a cell.
func elements(v any) (any, error) {
	switch v := v.(type) {
	case nil:
		return []any{}, nil
	case map[string]any:
		return slices.Sorted(maps.Keys(v)), nil
	case string:
		if strings.HasPrefix(v, "[") {
			return fromJSON([]byte(v))
		}
	}
	if reflect.TypeOf(v).Kind() == reflect.Slice {
		return v, nil
	}
	return []any{v}, nil
}
