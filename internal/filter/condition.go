package filter

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"

	"github.com/expr-lang/expr/ast"
)

// condition compiles a resolved node that must be true or false.
func (f *Filter) condition(node ast.Node) (func() condition, error) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if isLogic(n) {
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
		if isLogic(n) || isTest(n) {
			return f.binary(n)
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

func (f *Filter) binary(n *ast.BinaryNode) (func() condition, error) {
	if holds, ok := comparison(n.Operator); ok {
		return f.comparison(n.Left, n.Right, holds)
	}
	switch n.Operator {
	case "and", "&&":
		return f.junction(false, n.Left, n.Right)
	case "or", "||":
		return f.junction(true, n.Left, n.Right)
	case "in":
		return f.membership(n.Left, n.Right)
	}
	return f.search(n)
}

// search compiles contains, startsWith, endsWith or matches, which NULL never passes.
func (f *Filter) search(n *ast.BinaryNode) (func() condition, error) {
	text, part, err := f.operands(n.Left, n.Right)
	if err != nil {
		return nil, err
	}
	if part.constant != nil && part.constant.text != nil {
		match, err := matcher(n.Operator, part.constant.text)
		return text.test(func(s *scalar) (bool, error) { return s.text != nil && match(s.text), nil }), err
	}
	return func() condition {
		matchers := map[string]func([]byte) bool{}
		getText, getPart := text.operand(), part.operand()
		return func(c *cells) (bool, error) {
			s, textErr := getText(c)
			part, partErr := getPart(c)
			err := cmp.Or(textErr, partErr)
			if err != nil || s.text == nil || part.text == nil {
				return false, err
			}
			match := matchers[string(part.text)]
			if match == nil {
				match, err = matcher(n.Operator, bytes.Clone(part.text))
				if err != nil {
					return false, err
				}
				if len(matchers) < memoSize && len(part.text) <= memoInput {
					matchers[string(part.text)] = match
				}
			}
			return match(s.text), nil
		}
	}, nil
}

func matcher(operator string, part []byte) (func(text []byte) bool, error) {
	switch operator {
	case "contains":
		return func(text []byte) bool { return bytes.Contains(text, part) }, nil
	case "startsWith":
		return func(text []byte) bool { return bytes.HasPrefix(text, part) }, nil
	case "endsWith":
		return func(text []byte) bool { return bytes.HasSuffix(text, part) }, nil
	}
	pattern, err := regexp.Compile(string(part))
	if err != nil {
		return nil, err
	}
	return pattern.Match, nil
}

// junction is true or false as soon as one of its parts is decisive.
func (f *Filter) junction(decisive bool, parts ...ast.Node) (func() condition, error) {
	makers := make([]func() condition, len(parts))
	for i, part := range parts {
		maker, err := f.condition(part)
		if err != nil {
			return nil, err
		}
		makers[i] = maker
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
	if span, ok := list.(*ast.BinaryNode); ok {
		return f.junction(false,
			&ast.BinaryNode{Operator: ">=", Left: item, Right: span.Left},
			&ast.BinaryNode{Operator: "<=", Left: item, Right: span.Right})
	}
	array := list.(*ast.ArrayNode)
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
	a, b, err := f.operands(left, right)
	if err != nil {
		return nil, err
	}
	if err := agree(&a, &b, holds); err != nil {
		return nil, err
	}
	if a.constant != nil && b.constant != nil {
		if _, err := compare(a.constant, b.constant, holds); err != nil {
			return nil, err
		}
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

// operands compiles the two sides of a test. It catches a column's name in quotes or
// backticks, as SQL has it, which would give every row the same answer.
func (f *Filter) operands(left, right ast.Node) (a, b term, err error) {
	a, err = f.term(left)
	if err != nil {
		return a, b, err
	}
	b, err = f.term(right)
	if literal, ok := left.(*ast.StringNode); ok && b.constant != nil {
		err = fmt.Errorf("%[1]q is text, not a column; write $env[%[1]q]", literal.Value)
	}
	return a, b, err
}
