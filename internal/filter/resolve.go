package filter

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/keydiff/keydiff/internal/names"
)

// columnPrefix starts the identifier of a resolved column. No expression can
// spell it, so it never collides with a variable or a function.
const columnPrefix = "column "

func columnID(index int) string { return columnPrefix + strconv.Itoa(index) }

func columnIndex(n ast.Node) (int, bool) {
	id, ok := n.(*ast.IdentifierNode)
	if !ok {
		return 0, false
	}
	digits, ok := strings.CutPrefix(id.Value, columnPrefix)
	index, _ := strconv.Atoi(digits)
	return index, ok
}

type visitor func(*ast.Node)

func (v visitor) Visit(n *ast.Node) { v(n) }

// resolver replaces names with columns, and now() with a constant.
type resolver struct {
	columns   []string
	now       time.Time
	usesNow   bool
	variables map[string]bool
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
	return r.err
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
		if !r.variables[n.Value] {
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
