package filter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
)

// A program remembers up to memoSize results, of inputs up to memoInput bytes. It
// forgets them for good once misses outnumber hits by twice that.
const (
	memoSize  = 8192
	memoInput = 256
)

// program is an operand that runs on the virtual machine.
type program struct {
	code    *vm.Program
	columns []column
	class   class
	known   bool
}

func (f *Filter) program(node ast.Node) (*program, error) {
	p, env := new(program), types.Map{}
	ast.Walk(&node, visitor(func(n *ast.Node) {
		if col, ok := f.columnAt(*n); ok && !slices.ContainsFunc(p.columns, func(c column) bool { return c.index == col.index }) {
			p.columns = append(p.columns, col)
			env[columnID(col.index)] = typeOf(col.Kind)
		}
	}))
	ast.Walk(&node, visitor(f.rewrite))
	config := conf.New(env)
	for _, option := range helpers() {
		option(config)
	}
	tree := &parser.Tree{Node: node}
	result, err := checker.Check(tree, config)
	if err != nil {
		return nil, err
	}
	p.class, p.known = classOfType(result)
	p.code, err = compiler.Compile(tree, config)
	return p, err
}

func (p *program) operand() operand {
	type result struct {
		text  []byte
		class class
	}
	var (
		run  = p.runner()
		memo = map[string]result{}
		key  []byte
		s    scalar
		debt int
	)
	return func(c *cells) (*scalar, error) {
		key = key[:0]
		for i := range p.columns {
			key = append(append(key, c.encoded(p.columns[i].index)...), 0xFF)
		}
		r, ok := memo[string(key)]
		if ok {
			debt--
		} else {
			if debt++; debt > 2*memoSize {
				memo = nil
			}
			out, err := run(c)
			if err != nil {
				return nil, err
			}
			if r.text, r.class, err = fromGo(out); err != nil {
				return nil, err
			}
			if memo != nil && len(memo) < memoSize && len(key)+len(r.text) <= memoInput {
				memo[string(key)] = r
			}
		}
		s.set(r.text)
		s.class = r.class
		return &s, nil
	}
}

func (p *program) runner() func(*cells) (any, error) {
	var machine vm.VM
	env, ids, inputs := map[string]any{}, make([]string, len(p.columns)), make([]operand, len(p.columns))
	for i, col := range p.columns {
		ids[i], inputs[i] = columnID(col.index), col.operand()
	}
	return func(c *cells) (any, error) {
		hasNull := false
		for i, col := range p.columns {
			s, err := inputs[i](c)
			if err != nil {
				return nil, err
			}
			if env[ids[i]], err = toGo(s, col.Kind); err != nil {
				return nil, err
			}
			hasNull = hasNull || blank(s.text)
		}
		out, err := machine.Run(p.code, env)
		if e, ok := errors.AsType[*file.Error](err); ok {
			if hasNull && isAboutNil(e) {
				return nil, nil
			}
			return nil, fmt.Errorf("%s, with %s", e.Message, p.describe(c, inputs))
		}
		return out, err
	}
}

// isAboutNil recognises where expr fails and SQL would give NULL. That failure
// has no type of its own.
func isAboutNil(e *file.Error) bool {
	return !errors.As(e.Prev, new(valueError)) && (strings.Contains(e.Message, "nil") || strings.Contains(e.Message, "zero Value"))
}

func (p *program) describe(c *cells, inputs []operand) string {
	parts := []string{"no column"}[:1-min(1, len(inputs))]
	for _, input := range inputs {
		s, _ := input(c)
		parts = append(parts, s.String())
	}
	return strings.Join(parts, " and ")
}
