package filter

import (
	"reflect"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// The helpers' names cannot be spelt in an expression.
const (
	compareFunc  = "compare values"
	memberFunc   = "find value"
	quantityFunc = "read quantity"
	truthFunc    = "read truth"
)

// valueError is a helper's verdict on a value.
type valueError struct{ error }

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

// rewrite gives what runs on the virtual machine the meaning that it has in a
// condition: text is read as the number, time or truth that its place asks for.
func (f *Filter) rewrite(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			n.Node = call(truthFunc, n.Node)
		} else {
			n.Node = quantity(n.Node)
		}
	case *ast.ConditionalNode:
		n.Cond = call(truthFunc, n.Cond)
	case *ast.BuiltinNode:
		if slices.Contains([]string{"abs", "ceil", "floor", "round", "max", "min", "sum", "mean", "median"}, n.Name) {
			for i := range n.Arguments {
				n.Arguments[i] = quantity(n.Arguments[i])
			}
		}
	case *ast.BinaryNode:
		if holds, ok := comparison(n.Operator); ok {
			*node = call(compareFunc, n.Left, n.Right, &ast.IntegerNode{Value: int(holds)})
			return
		}
		switch n.Operator {
		case "in":
			*node = call(memberFunc, n.Left, n.Right)
		case "and", "&&", "or", "||":
			n.Left, n.Right = call(truthFunc, n.Left), call(truthFunc, n.Right)
		case "+", "-", "*", "/", "%", "**", "^", "..":
			if !joinsText(n) {
				n.Left, n.Right = quantity(n.Left), quantity(n.Right)
			}
		}
	}
}

// joinsText reports whether a node is plainly text, or a sum with such a part.
func joinsText(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.StringNode:
		return true
	case *ast.BuiltinNode:
		return slices.Contains([]string{"string", "upper", "lower", "join", "repeat"}, n.Name)
	case *ast.BinaryNode:
		return n.Operator == "+" && (joinsText(n.Left) || joinsText(n.Right))
	}
	return false
}

func quantity(node ast.Node) ast.Node {
	switch node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.PredicateNode:
		return node
	}
	return call(quantityFunc, node)
}

func helpers() []expr.Option {
	define := func(name string, signature any, do func(p ...any) (any, error)) expr.Option {
		return expr.Function(name, func(p ...any) (any, error) {
			out, err := do(p...)
			if err != nil {
				return nil, valueError{err}
			}
			return out, nil
		}, signature)
	}
	return []expr.Option{
		define(compareFunc, new(func(any, any, int) bool), func(p ...any) (any, error) { return compareGo(p[0], p[1], outcome(p[2].(int))) }),
		define(memberFunc, new(func(any, any) bool), func(p ...any) (any, error) { return member(p[0], p[1]) }),
		define(quantityFunc, new(func(any) any), func(p ...any) (any, error) { return toQuantity(p[0]) }),
		define(truthFunc, new(func(any) bool), func(p ...any) (any, error) {
			s, err := scalarOf(p[0])
			if err != nil {
				return nil, err
			}
			return truth(s)
		}),
	}
}

func compareGo(a, b any, holds outcome) (bool, error) {
	x, err := scalarOf(a)
	if err != nil {
		return false, err
	}
	y, err := scalarOf(b)
	if err != nil {
		return false, err
	}
	return compare(x, y, holds)
}

func member(item, collection any) (bool, error) {
	if text, ok := collection.(string); ok {
		var err error
		if collection, err = listOf(text); err != nil {
			return false, err
		}
	}
	list := reflect.ValueOf(collection)
	if list.Kind() != reflect.Slice {
		return runtime.In(item, collection), nil
	}
	for i := range list.Len() {
		if ok, err := compareGo(item, list.Index(i).Interface(), equal|bothNull); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}
