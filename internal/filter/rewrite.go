package filter

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// rewriter turns an operand into a tree for the virtual machine. In that tree, text
// is read as the number or time that its place asks for, an operation on NULL is
// skipped and gives NULL, and every test is a call back to a compiled condition.
type rewriter struct {
	filter    *Filter
	tests     []func() condition
	variables int
	err       error
}

func (r *rewriter) value(node ast.Node) ast.Node {
	if isLogic(node) || isTest(node) {
		return r.condition(node)
	}
	switch n := node.(type) {
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: r.condition(n.Cond), Exp1: r.value(n.Exp1), Exp2: r.value(n.Exp2)}
	case *ast.ChainNode: // a?.b, which is how a.b behaves too
		return r.value(n.Node)
	case *ast.UnaryNode:
		return r.unlessNull(n, r.quantity)
	case *ast.BinaryNode:
		if joinsText(n) {
			return r.unlessNull(n, r.value)
		} else if n.Operator != "??" {
			return r.unlessNull(n, r.quantity)
		}
	case *ast.BuiltinNode:
		return r.unlessNull(n, func(argument ast.Node) ast.Node { return r.argument(n.Name, argument) })
	case *ast.MemberNode:
		plain := *n
		plain.Optional = false
		return r.unlessNull(&plain, r.value)
	case *ast.SliceNode:
		return r.unlessNull(n, r.value)
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return r.methodCall(method, n.Arguments)
		}
	}
	return withChildren(node, r.value)
}

// argument rewrites what is passed to a built-in function.
func (r *rewriter) argument(function string, node ast.Node) ast.Node {
	predicate, isPredicate := node.(*ast.PredicateNode)
	switch function {
	case "all", "any", "none", "one", "count", "filter", "find", "findIndex", "findLast", "findLastIndex":
		if isPredicate {
			return withChildren(predicate, r.condition)
		}
	case "abs", "ceil", "floor", "round", "max", "min", "sum", "mean", "median":
		if !isPredicate {
			return r.quantity(node)
		}
	case "int", "float", "date", "duration":
		return call(notBlankFunc, r.value(node))
	case "join", "sort":
		return call(completeFunc, r.value(node))
	}
	return r.value(node)
}

func (r *rewriter) quantity(node ast.Node) ast.Node {
	switch node.(type) {
	case *ast.IntegerNode, *ast.FloatNode:
		return r.value(node)
	}
	return call(quantityFunc, r.value(node))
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

// unlessNull returns the operation on its rewritten operands, or NULL if one of them is.
func (r *rewriter) unlessNull(operation ast.Node, rewrite func(ast.Node) ast.Node) ast.Node {
	g := nullGuard{rewriter: r}
	return g.around(withChildren(operation, func(operand ast.Node) ast.Node { return g.bind(rewrite(operand)) }))
}

func (r *rewriter) methodCall(method *ast.MemberNode, arguments []ast.Node) ast.Node {
	g := nullGuard{rewriter: r}
	called := &ast.CallNode{Callee: &ast.MemberNode{Node: g.bind(r.value(method.Node)), Property: r.value(method.Property), Method: method.Method}}
	for _, argument := range arguments {
		called.Arguments = append(called.Arguments, g.bind(r.value(argument)))
	}
	return g.around(called)
}

// nullGuard builds: let a = …; let b = …; a == nil ? nil : b == nil ? nil : f(a, b).
// Every operand is worked out first, so a NULL in one hides no fault in another.
type nullGuard struct {
	*rewriter
	bound []*ast.VariableDeclaratorNode
}

// bind returns what stands for an operand in the operation.
func (g *nullGuard) bind(operand ast.Node) ast.Node {
	switch operand.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.BoolNode, *ast.PredicateNode:
		return operand
	}
	g.variables++
	name := numbered(operandPrefix, g.variables)
	g.bound = append(g.bound, &ast.VariableDeclaratorNode{Name: name, Value: operand})
	return &ast.IdentifierNode{Value: name}
}

func (g *nullGuard) around(operation ast.Node) ast.Node {
	for _, variable := range g.bound {
		isNull := &ast.BinaryNode{Operator: "==", Left: &ast.IdentifierNode{Value: variable.Name}, Right: &ast.NilNode{}}
		operation = &ast.ConditionalNode{Cond: isNull, Exp1: &ast.NilNode{}, Exp2: operation}
	}
	for _, variable := range slices.Backward(g.bound) {
		variable.Expr = operation
		operation = variable
	}
	return operation
}

// condition returns a call back to the compiled condition. The machine works out
// only those operands that use its variables, and passes them as arguments.
func (r *rewriter) condition(node ast.Node) ast.Node {
	if isLogic(node) && needsVariable(node) {
		return withChildren(node, r.condition)
	}
	var arguments []ast.Node
	pass := func(operand ast.Node) ast.Node {
		if !needsVariable(operand) {
			return operand
		}
		arguments = append(arguments, r.value(operand))
		return &ast.IdentifierNode{Value: numbered(argumentPrefix, len(arguments)-1)}
	}
	switch n, _ := node.(*ast.BinaryNode); {
	case !isTest(node):
		node = pass(node)
	case n.Operator == "in":
		node = &ast.BinaryNode{Operator: n.Operator, Left: pass(n.Left), Right: withChildren(n.Right, pass)}
	default:
		node = withChildren(n, pass)
	}
	test, err := r.filter.condition(node)
	r.err = cmp.Or(r.err, err)
	r.tests = append(r.tests, test)
	which := []ast.Node{&ast.IdentifierNode{Value: evaluationID}, &ast.IntegerNode{Value: len(r.tests) - 1}}
	return call(testFunc, append(which, arguments...)...)
}
