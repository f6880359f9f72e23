package filter

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/keydiff/keydiff/internal/names"
)

// The identifiers that stand for columns and that rewriting adds are a prefix and a
// number. No expression can spell them, so they never collide with its own.
const (
	columnPrefix   = "column "
	itemPrefix     = "item "
	operandPrefix  = "operand "
	argumentPrefix = "argument "
)

func numbered(prefix string, n int) string { return prefix + strconv.Itoa(n) }

func numberOf(prefix string, node ast.Node) (int, bool) {
	id, ok := node.(*ast.IdentifierNode)
	if !ok {
		return 0, false
	}
	digits, ok := strings.CutPrefix(id.Value, prefix)
	n, _ := strconv.Atoi(digits)
	return n, ok
}

func columnID(index int) string { return numbered(columnPrefix, index) }

func columnIndex(node ast.Node) (int, bool) { return numberOf(columnPrefix, node) }

type visitor func(*ast.Node)

func (v visitor) Visit(n *ast.Node) { v(n) }

// resolver replaces names with columns, and now() with a constant.
type resolver struct {
	columns   []string
	now       time.Time
	usesNow   bool
	variables map[string]bool
	items     int
	err       error
}

func (r *resolver) resolve(root *ast.Node) error {
	r.variables = map[string]bool{"$env": true}
	ast.Walk(root, visitor(r.survey))
	ast.Walk(root, visitor(r.replace))
	ast.Walk(root, visitor(func(n *ast.Node) {
		if isEnv(*n) {
			r.fail(fmt.Errorf(`$env takes a column's name in quotes, as in $env["first name"]`))
		}
	}))
	*root = r.simplify(*root)
	return r.err
}

// simplify puts a column or a text in place of a variable that names it, so that it
// is compared as itself. It also turns `in` a computed list into a test of each element.
func (r *resolver) simplify(node ast.Node) ast.Node {
	if n, ok := node.(*ast.VariableDeclaratorNode); ok {
		_, isColumn := columnIndex(n.Value)
		if _, isText := n.Value.(*ast.StringNode); isColumn || isText {
			return r.simplify(substitute(n.Expr, n.Name, n.Value))
		}
	}
	node = withChildren(node, r.simplify)
	n, ok := node.(*ast.BinaryNode)
	if !ok || n.Operator != "in" || isWrittenList(n.Right) {
		return node
	}
	search := func(item ast.Node) ast.Node {
		equal := &ast.BinaryNode{Operator: "==", Left: item, Right: &ast.PointerNode{}}
		return &ast.BuiltinNode{Name: "any", Arguments: []ast.Node{call(elementsFunc, n.Right), &ast.PredicateNode{Node: equal}}}
	}
	if !needsVariable(n.Left) {
		return search(n.Left)
	}
	// The item may be the # of an outer list, which the search would hide.
	r.items++
	name := numbered(itemPrefix, r.items)
	return &ast.VariableDeclaratorNode{Name: name, Value: n.Left, Expr: search(&ast.IdentifierNode{Value: name})}
}

func substitute(node ast.Node, name string, value ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if n.Value == name {
			return value
		}
	case *ast.VariableDeclaratorNode:
		if n.Name == name {
			return &ast.VariableDeclaratorNode{Name: name, Value: substitute(n.Value, name, value), Expr: n.Expr}
		}
	}
	return withChildren(node, func(child ast.Node) ast.Node { return substitute(child, name, value) })
}

func (r *resolver) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *resolver) survey(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		r.variables[n.Name] = true
		if names.Match([]string{n.Name}, r.columns)[0] >= 0 {
			r.fail(fmt.Errorf("the variable %s has the name of a column", n.Name))
		}
	case *ast.CallNode:
		if id, ok := n.Callee.(*ast.IdentifierNode); ok {
			r.fail(fmt.Errorf("unknown function %s", id.Value))
		}
	}
}

func (r *resolver) replace(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		// A node that the parser shares, as in 1 < a+b < 9, is visited twice.
		if _, resolved := columnIndex(n); !resolved && !r.variables[n.Value] {
			r.column(node, n.Value)
		}
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok && isEnv(n.Node) {
			r.column(node, name.Value)
		}
	case *ast.BuiltinNode:
		if n.Name == "now" && len(n.Arguments) == 0 {
			r.usesNow = true
			*node = &ast.ConstantNode{Value: r.now.UTC()}
		}
	}
}

func (r *resolver) column(node *ast.Node, name string) {
	found, err := names.Find([]string{name}, r.columns)
	switch {
	case err == nil:
		*node = &ast.IdentifierNode{Value: columnID(found[0])}
	case strings.EqualFold(name, "null"):
		*node = &ast.NilNode{}
	default:
		r.fail(fmt.Errorf("%w (text goes in quotes)", err))
	}
}

func isEnv(n ast.Node) bool {
	id, ok := n.(*ast.IdentifierNode)
	return ok && id.Value == "$env"
}
