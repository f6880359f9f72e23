package filter

import (
	"errors"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// A program remembers up to memoSize results, of inputs up to memoInput bytes. It
// forgets them for good once misses outnumber hits by twice that.
const (
	memoSize  = 8192
	memoInput = 256
)

// evaluationID names the *evaluation in a program's environment.
const evaluationID = "this evaluation"

// program is an operand that runs on the virtual machine.
type program struct {
	code *vm.Program
	// columns are the positions of all that the result depends on, and inputs are
	// those that the machine reads itself and not through tests.
	columns []int
	inputs  []column
	tests   []func() condition
	class   class
	known   bool
}

func (f *Filter) program(node ast.Node) (*program, error) {
	r := rewriter{filter: f}
	tree := &parser.Tree{Node: r.value(node)}
	if r.err != nil {
		return nil, r.err
	}
	p := &program{columns: columnsOf(node), tests: r.tests}
	env := types.Map{evaluationID: types.Any}
	for _, i := range columnsOf(tree.Node) {
		p.inputs = append(p.inputs, f.columns[i])
		env[columnID(i)] = typeOf(f.columns[i].Kind)
	}
	config := conf.New(env)
	for _, option := range helpers() {
		option(config)
	}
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
		e    = p.newEvaluation()
		memo = map[string]result{}
		key  []byte
		s    scalar
		debt int
	)
	return func(c *cells) (*scalar, error) {
		key = key[:0]
		for _, i := range p.columns {
			key = append(append(key, c.encoded(i)...), row.End)
		}
		r, ok := memo[string(key)]
		if ok {
			debt--
		} else {
			debt++
			if debt > 2*memoSize {
				memo = nil
			}
			out, err := e.run(c)
			if err != nil {
				return nil, err
			}
			r.text, r.class, err = fromGo(out)
			if err != nil {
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

// evaluation runs a program on one goroutine.
type evaluation struct {
	code    *vm.Program
	machine vm.VM
	env     map[string]any
	inputs  []input
	tests   []condition
	cells   cells
}

type input struct {
	id   string
	kind value.Kind
	get  operand
	last *scalar
}

func (p *program) newEvaluation() *evaluation {
	e := &evaluation{code: p.code}
	e.env = map[string]any{evaluationID: e}
	for _, col := range p.inputs {
		e.inputs = append(e.inputs, input{id: columnID(col.index), kind: col.Kind, get: col.operand()})
	}
	for _, newTest := range p.tests {
		e.tests = append(e.tests, newTest())
	}
	return e
}

func (e *evaluation) run(c *cells) (_ any, err error) {
	e.cells.row, e.cells.ends = c.row, c.ends
	for i := range e.inputs {
		in := &e.inputs[i]
		in.last, err = in.get(c)
		if err != nil {
			return nil, err
		}
		e.env[in.id], err = toGo(in.last, in.kind)
		if err != nil {
			return nil, err
		}
	}
	out, err := e.machine.Run(e.code, e.env)
	if failure, ok := errors.AsType[*file.Error](err); ok {
		return nil, errors.New(failure.Message + e.describeInputs())
	}
	return out, err
}

// test runs one of the program's conditions for the machine.
func (e *evaluation) test(which int, arguments []any) (bool, error) {
	for len(e.cells.arguments) < len(arguments) {
		e.cells.arguments = append(e.cells.arguments, scalar{})
	}
	for i, argument := range arguments {
		text, class, err := fromGo(argument)
		if err != nil {
			return false, err
		}
		e.cells.arguments[i].set(text)
		e.cells.arguments[i].class = class
	}
	return e.tests[which](&e.cells)
}

func (e *evaluation) describeInputs() string {
	var parts []string
	for _, in := range e.inputs {
		parts = append(parts, in.last.String())
	}
	if len(parts) == 0 {
		return ""
	}
	return ", with " + strings.Join(parts, " and ")
}
