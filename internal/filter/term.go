package filter

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/expr-lang/expr/ast"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// column is a column of the source.
type column struct {
	value.Type
	field arrow.Field
	index int
}

func (col column) operand() operand {
	s := &scalar{class: classOf(col.Kind), name: col.field.Name}
	normalize, canonical := col.For(col.field), []byte{}
	if normalize == nil {
		return func(c *cells) (*scalar, error) {
			s.set(row.Text(c.encoded(col.index)))
			return s, nil
		}
	}
	return func(c *cells) (_ *scalar, err error) {
		s.set(row.Text(c.encoded(col.index)))
		if blank(s.text) {
			return s, nil
		}
		canonical, err = normalize(canonical[:0], s.text)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", col.field.Name, err)
		}
		s.set(canonical)
		return s, nil
	}
}

// term is a compiled operand.
type term struct {
	operand func() operand
	// class is that of every value, if known is set.
	class class
	known bool
	// constant is the value of a term that uses no column.
	constant *scalar
}

func constant(text []byte, c class) term {
	return term{class: c, known: text != nil, constant: &scalar{text: text, class: c}, operand: func() operand {
		s := &scalar{text: text, class: c}
		return func(*cells) (*scalar, error) { return s, nil }
	}}
}

func (f *Filter) term(node ast.Node) (term, error) {
	if col, ok := f.columnAt(node); ok {
		return term{operand: col.operand, class: classOf(col.Kind), known: true}, nil
	}
	if i, ok := numberOf(argumentPrefix, node); ok {
		get := func(c *cells) (*scalar, error) { return &c.arguments[i], nil }
		return term{operand: func() operand { return get }}, nil
	}
	if t, ok := f.recased(node); ok {
		return t, nil
	}
	p, err := f.program(node)
	if err != nil {
		return term{}, err
	}
	if len(p.columns) > 0 {
		return term{operand: p.operand, class: p.class, known: p.known}, nil
	}
	s, err := p.operand()(new(cells))
	if err != nil {
		return term{}, err
	}
	return constant(s.text, s.class), nil
}

// recased compiles lower or upper of a text column, the commonest of calls.
func (f *Filter) recased(node ast.Node) (term, bool) {
	n, ok := node.(*ast.BuiltinNode)
	if !ok || len(n.Arguments) != 1 {
		return term{}, false
	}
	recase := map[string]func([]byte) []byte{"lower": bytes.ToLower, "upper": bytes.ToUpper}[n.Name]
	col, ok := f.columnAt(n.Arguments[0])
	return term{known: true, operand: func() operand {
		s := new(scalar)
		return func(c *cells) (*scalar, error) {
			s.set(row.Text(c.encoded(col.index)))
			if len(s.text) > 0 {
				s.set(recase(s.text))
			}
			return s, nil
		}
	}}, ok && recase != nil && col.Kind == value.Text
}

// test makes a condition of the term's value.
func (t term) test(check func(*scalar) (bool, error)) func() condition {
	return func() condition {
		get := t.operand()
		return func(c *cells) (bool, error) {
			s, err := get(c)
			if err != nil {
				return false, err
			}
			return check(s)
		}
	}
}

var looksLikeDate = regexp.MustCompile(`^\d{1,4}[-/.]\d{1,2}([-/.]\d{1,4}|$)`)

// agree refuses a comparison that no row could pass through, and makes a date
// of text that is put in order against a date, so that a cell in another
// spelling is an error and not a wrong answer.
func agree(a, b *term, holds outcome) error {
	for _, pair := range [...][2]*term{{a, b}, {b, a}} {
		t, other := pair[0], pair[1]
		s := t.constant
		switch {
		case s == nil || s.text == nil || s.class != asText:
		case other.known && other.class != asText:
			if len(s.text) > 0 && !s.read(other.class) {
				return s.isNot(other.class)
			}
		case !holds.orders() || s.read(asNumber):
		case s.read(asInstant):
			*t = constant(s.text, asInstant)
		case looksLikeDate.Match(s.text):
			return fmt.Errorf("write the date %v as YYYY-MM-DD", s)
		}
	}
	if holds.orders() && max(a.class, b.class) == asPeriod {
		return errors.New("periods cannot be put in order, only tested with == and !=")
	}
	low, high := min(a.class, b.class), max(a.class, b.class)
	// SQLite and MySQL keep true and false as 1 and 0.
	if a.known && b.known && low != asText && low != high && (low != asNumber || high != asBool) {
		return fmt.Errorf("cannot compare %v with %v", a.class, b.class)
	}
	return nil
}
