package filter

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/expr-lang/expr/ast"
)

// condition compiles a resolved node that must be true or false.
func (f *Filter) condition(node ast.Node) (func() condition, error) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			inner, err := f.condition(n.Node)
			return func() condition {
				test := inner()
				return func(c *cells) (bool, error) {
					ok, err := test(c)
					return !ok, err
				}
			}, err
		}
	case *ast.BinaryNode:
		if holds, ok := comparison(n.Operator); ok {
			return f.comparison(n.Left, n.Right, holds)
		}
		if native, err := f.binary(n); native != nil || err != nil {
			return native, err
		}
	}
	t, err := f.term(node)
	if err != nil {
		return nil, err
	}
	if _, isColumn := f.columnAt(node); t.known && t.class != asBool && (!isColumn || t.class > asNumber) {
		return nil, fmt.Errorf("expected a condition, such as a comparison, and found %v", t.class)
	}
	return t.test(truth), nil
}

// binary returns nil for what only the virtual machine can do.
func (f *Filter) binary(n *ast.BinaryNode) (func() condition, error) {
	switch n.Operator {
	case "and", "&&":
		return f.junction(false, n.Left, n.Right)
	case "or", "||":
		return f.junction(true, n.Left, n.Right)
	case "in":
		return f.membership(n.Left, n.Right)
	}
	literal, ok := n.Right.(*ast.StringNode)
	if !ok {
		return nil, nil
	}
	var match func(text []byte) bool
	switch part := []byte(literal.Value); n.Operator {
	case "contains":
		match = func(text []byte) bool { return bytes.Contains(text, part) }
	case "startsWith":
		match = func(text []byte) bool { return bytes.HasPrefix(text, part) }
	case "endsWith":
		match = func(text []byte) bool { return bytes.HasSuffix(text, part) }
	case "matches":
		pattern, err := regexp.Compile(literal.Value)
		if err != nil {
			return nil, err
		}
		match = pattern.Match
	default:
		return nil, nil
	}
	t, err := f.term(n.Left)
	if err == nil {
		err = quotedColumn(n.Left, t)
	}
	return t.test(func(s *scalar) (bool, error) { return s.text != nil && match(s.text), nil }), err
}

// junction is true or false as soon as one of its parts is decisive.
func (f *Filter) junction(decisive bool, parts ...ast.Node) (func() condition, error) {
	makers := make([]func() condition, len(parts))
	for i, part := range parts {
		var err error
		if makers[i], err = f.condition(part); err != nil {
			return nil, err
		}
	}
	return func() condition {
		tests := make([]condition, len(makers))
		for i, maker := range makers {
			tests[i] = maker()
		}
		return func(c *cells) (bool, error) {
			for _, test := range tests {
				if ok, err := test(c); ok == decisive || err != nil {
					return ok, err
				}
			}
			return !decisive, nil
		}
	}, nil
}

// membership compiles a test against a written list or range.
func (f *Filter) membership(item, list ast.Node) (func() condition, error) {
	if span, ok := list.(*ast.BinaryNode); ok && span.Operator == ".." {
		return f.junction(false,
			&ast.BinaryNode{Operator: ">=", Left: item, Right: span.Left},
			&ast.BinaryNode{Operator: "<=", Left: item, Right: span.Right})
	}
	array, ok := list.(*ast.ArrayNode)
	if !ok {
		return nil, nil
	}
	t, err := f.term(item)
	if err != nil {
		return nil, err
	}
	set, allText := map[string]bool{}, t.known && t.class == asText && t.constant == nil
	equalities := make([]ast.Node, len(array.Nodes))
	for i, element := range array.Nodes {
		equalities[i] = &ast.BinaryNode{Operator: "==", Left: item, Right: element}
		if literal, ok := element.(*ast.StringNode); ok {
			set[literal.Value] = true
		} else {
			allText = false
		}
	}
	if !allText {
		return f.junction(true, equalities...)
	}
	return t.test(func(s *scalar) (bool, error) { return s.text != nil && set[string(s.text)], nil }), nil
}

func (f *Filter) comparison(left, right ast.Node, holds outcome) (func() condition, error) {
	a, err := f.term(left)
	if err != nil {
		return nil, err
	}
	b, err := f.term(right)
	if err != nil {
		return nil, err
	}
	if b.constant != nil {
		if err := quotedColumn(left, a); err != nil {
			return nil, err
		}
	}
	if err := agree(&a, &b, holds); err != nil {
		return nil, err
	}
	return func() condition {
		getA, getB := a.operand(), b.operand()
		return func(c *cells) (bool, error) {
			x, err := getA(c)
			if err != nil {
				return false, err
			}
			y, err := getB(c)
			if err != nil {
				return false, err
			}
			return compare(x, y, holds)
		}
	}, nil
}

// quotedColumn catches a column's name in quotes or backticks, as SQL has it,
// which would give every row the same answer.
func quotedColumn(n ast.Node, t term) error {
	if literal, ok := n.(*ast.StringNode); ok && t.constant != nil {
		return fmt.Errorf("%[1]q is text, not a column; write $env[%[1]q]", literal.Value)
	}
	return nil
}
