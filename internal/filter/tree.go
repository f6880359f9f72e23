package filter

import (
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// withChildren returns a copy of node in which change has replaced each child. The
// parser shares nodes, as in 1 < a+b < 9, so a tree is never changed in place.
func withChildren(node ast.Node, change func(ast.Node) ast.Node) ast.Node {
	copied := reflect.New(reflect.TypeOf(node).Elem())
	copied.Elem().Set(reflect.ValueOf(node).Elem())
	for field, value := range copied.Elem().Fields() {
		if !field.IsExported() {
			continue
		}
		switch child := value.Addr().Interface().(type) {
		case *ast.Node:
			if *child != nil {
				*child = change(*child)
			}
		case *[]ast.Node:
			*child = slices.Clone(*child)
			for i, n := range *child {
				(*child)[i] = change(n)
			}
		}
	}
	return copied.Interface().(ast.Node)
}

func children(node ast.Node) (found []ast.Node) {
	withChildren(node, func(child ast.Node) ast.Node {
		found = append(found, child)
		return child
	})
	return found
}

// element stands for # and its relatives among the names of variables.
const element = "#"

// needsVariable reports whether node uses a variable or an element from outside
// itself, other than those declared. Only the virtual machine has their values.
func needsVariable(node ast.Node, declared ...string) bool {
	switch n := node.(type) {
	case *ast.PointerNode:
		return !slices.Contains(declared, element)
	case *ast.IdentifierNode:
		_, isColumn := columnIndex(n)
		return !isColumn && !isHelper(n) && !slices.Contains(declared, n.Value)
	case *ast.PredicateNode:
		return needsVariable(n.Node, append(slices.Clip(declared), element)...)
	case *ast.VariableDeclaratorNode:
		return needsVariable(n.Value, declared...) || needsVariable(n.Expr, append(slices.Clip(declared), n.Name)...)
	}
	return slices.ContainsFunc(children(node), func(child ast.Node) bool { return needsVariable(child, declared...) })
}

// columnsOf returns the positions of the columns that node names.
func columnsOf(node ast.Node) (positions []int) {
	ast.Find(node, func(n ast.Node) bool {
		if i, ok := columnIndex(n); ok && !slices.Contains(positions, i) {
			positions = append(positions, i)
		}
		return false
	})
	return positions
}

// isLogic reports whether node is and, or, or not.
func isLogic(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return n.Operator == "not" || n.Operator == "!"
	case *ast.BinaryNode:
		return slices.Contains([]string{"and", "&&", "or", "||"}, n.Operator)
	}
	return false
}

// isTest reports whether node compares, searches text, or looks in a list.
func isTest(node ast.Node) bool {
	n, ok := node.(*ast.BinaryNode)
	if !ok {
		return false
	}
	_, compares := comparison(n.Operator)
	return compares || slices.Contains([]string{"in", "contains", "startsWith", "endsWith", "matches"}, n.Operator)
}

// isWrittenList reports whether node is [a, b] or a..b.
func isWrittenList(node ast.Node) bool {
	_, isArray := node.(*ast.ArrayNode)
	span, ok := node.(*ast.BinaryNode)
	return isArray || ok && span.Operator == ".."
}
