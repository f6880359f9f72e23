package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// errSpelling rejects a key that the table would keep in the spelling of what the
// list takes for another key.
var errSpelling = errors.New("pass --rebuild, so that the list reads keys as the table's types")

// converter turns a source's cells into what a column takes, and compares those
// with what it gives back.
type converter struct {
	column database.Column
	kind   value.Kind
	isKey  bool
	// listed is the type as which the list compares the source's cells.
	listed value.Type
	// nulls are the texts that stand for NULL.
	nulls []string
	// normalize is nil for cells that need no respelling, and fit if all fit.
	normalize value.Normalizer
	fit       func(form, text []byte) error
	// distinct, for a key, reports whether the list tells a cell from its form.
	distinct func(text, form []byte) bool
	// usual is the class of the source's cells that name none. If classed is set,
	// the class is part of a value.
	usual   database.Class
	classed bool
	// canonical is nil if a value has one spelling.
	canonical value.Normalizer
	a, b      []byte
}

func newConverter(c database.Column, source arrow.Field, rules engine.Rules, isKey bool) (converter, error) {
	v := converter{column: c, kind: c.Kind(), isKey: isKey, nulls: slices.Clone(rules.Null), fit: fitter(c), usual: usualClass(source)}
	var listed value.Type
	if spec, typed := rules.Types[source.Name]; typed {
		var err error
		if listed, err = value.ParseType(spec); err != nil {
			return v, err
		}
	}
	v.listed = listed
	money, isMoney := value.MoneyOf(c.Field)
	switch {
	case v.kind == value.Text && c.Padded:
		v.canonical = func(dst, text []byte) ([]byte, error) { return append(dst, value.Unpad(text)...), nil }
		if isKey {
			v.normalize = v.canonical
		}
	case v.kind == value.Text && (isKey || !isMoney && c.Element == nil):
		// Only the server knows how it spells such a key, so it must be spelt so.
		return v, nil
	case c.Element != nil:
		element, err := newConverter(*c.Element, value.Field("", value.Text), engine.Rules{}, false)
		if err != nil {
			return v, err
		}
		v.normalize, v.canonical = element.arrayWriter(), element.arrayReader()
	case isMoney:
		v.canonical = money.Normalizer()
		v.normalize = value.Either(value.Type{Kind: value.Decimal}.Normalizer(), money.Normalizer())
		if money.Comma {
			v.column.Adapt = func(form []byte) ([]byte, error) { return bytes.ReplaceAll(form, []byte("."), []byte(",")), nil }
		}
	default:
		// Even a typed cell is read again, since SQLite's may be anything.
		v.normalize, v.canonical = readerOf(c, source), canonicalOf(c)
	}
	if !c.Padded {
		v.readSource(source, listed, rules, isMoney)
	}
	if isKey {
		v.distinct = distinction(listed, source, rules)
	}
	return v, nil
}

// readSource adds what the source's spelling needs before the column's own.
func (v *converter) readSource(source arrow.Field, listed value.Type, rules engine.Rules, toMoney bool) {
	if rules.EmptyIsNull {
		v.nulls = append(v.nulls, "")
	}
	amounts, fromMoney := value.MoneyOf(source)
	switch first := listed.For(source); {
	case v.kind == value.JSON && !v.isKey:
		v.normalize = nil // the server checks it, and some keep its spelling
	case fromMoney && (toMoney || v.kind.Numeric()):
		v.normalize = value.Chain(amounts.Normalizer(), v.normalize)
	case first != nil && hasLayout(listed):
		v.normalize = value.Chain(first, v.normalize)
	}
}

// hasLayout reports whether a type reads spellings that others would misread.
func hasLayout(t value.Type) bool {
	return t.Layout != "" && t.Kind != value.Binary && t.Kind != value.Text
}

// readerOf returns what reads a source's cells as the values of a typed column.
func readerOf(c database.Column, source arrow.Field) value.Normalizer {
	switch kind, from := c.Kind(), value.KindOf(source); {
	case c.Bit, kind.Numeric() && from == value.Bool:
		return value.Type{Kind: value.Int}.For(value.Field("", value.Bool)) // 1 or 0, or any other integer
	case kind == value.Binary && (from == value.UUID || value.UUIDForm.In(c.Field)):
		return value.Binary16.Normalizer()
	default:
		return value.Type{Kind: kind}.Normalizer()
	}
}

// distinction returns a key's distinct. If no cell differs from its own form to
// the list, two keys of the list can never be one key of the table.
func distinction(listed value.Type, source arrow.Field, rules engine.Rules) func(text, form []byte) bool {
	stored := listed
	if listed.Kind != value.Float && hasLayout(listed) {
		stored.Layout = ""
	}
	readText, readForm := listed.For(source), stored.Normalizer()
	var a, b []byte
	inList := func(room *[]byte, read value.Normalizer, cell []byte) []byte {
		if listed == value.PaddedText {
			cell = value.Unpad(cell)
		}
		if rules.Trim {
			cell = bytes.TrimSpace(cell)
		}
		if read == nil {
			return cell
		}
		var err error
		if *room, err = read((*room)[:0], cell); err != nil {
			return cell
		}
		return *room
	}
	return func(text, form []byte) bool {
		if bytes.Equal(text, form) && stored == listed {
			return false
		}
		text, form = inList(&a, readText, text), inList(&b, readForm, form)
		return !bytes.Equal(text, form) && (!rules.IgnoreCase || !bytes.EqualFold(text, form))
	}
}

func (v *converter) isNull(text []byte) bool {
	for _, null := range v.nulls {
		if string(text) == null {
			return true
		}
	}
	return text == nil
}

// cell appends the encoded cell for text, which is nil for NULL.
func (v *converter) cell(dst row.Row, text []byte, class database.Class) (row.Row, error) {
	if v.isNull(text) {
		if v.column.NotNull {
			return nil, fmt.Errorf("column %q cannot be NULL", v.column.Name)
		}
		return row.AppendNull(dst), nil
	}
	out, err := v.value(dst, text, class)
	if len(out) == len(dst) {
		out = append(out, row.Empty)
	}
	return append(out, row.End), err
}

// value appends text as the database takes it.
func (v *converter) value(dst, text []byte, class database.Class) ([]byte, error) {
	if v.column.Classed {
		if out, named := v.appendClassed(dst, text, class); named {
			return out, nil
		}
	}
	out, err := v.form(dst, text)
	if err != nil {
		return nil, v.refusal(err)
	}
	return out, nil
}

func (v *converter) form(dst, text []byte) (out []byte, err error) {
	if v.normalize == nil {
		out = append(dst, text...)
	} else if out, err = v.normalize(dst, text); err != nil {
		return nil, err
	}
	form := out[len(dst):]
	if v.fit != nil {
		if err := v.fit(form, text); err != nil {
			return nil, fmt.Errorf("%.60q %w", text, err)
		}
	}
	if v.isKey && v.kind == value.Float {
		out = append(dst, v.spelling(&v.a, form, false)...)
		form = out[len(dst):]
	}
	if v.distinct != nil && v.distinct(text, form) {
		return nil, fmt.Errorf("%.60q would become %.60q; %w", text, form, errSpelling)
	}
	if v.kind == value.Decimal && !v.isKey && !v.column.Scaled && !v.column.Classed && onlyZerosFollow(text, form) {
		out = append(dst, text...) // such a column remembers that 1.50 has two places
	}
	if v.column.Adapt == nil {
		return out, nil
	}
	if form, err = v.column.Adapt(out[len(dst):]); err != nil {
		return nil, fmt.Errorf("%.60q %w", text, err)
	}
	return append(out[:len(dst)], form...), nil
}

func (v *converter) refusal(cause error) error {
	declared := v.column.Limited
	if declared == "" {
		declared = v.column.Declared
	}
	if declared == "" {
		return fmt.Errorf("column %q: %w", v.column.Name, cause)
	}
	return fmt.Errorf("column %q (%s): %w", v.column.Name, declared, cause)
}

// onlyZerosFollow reports whether text is form with zeros after the point.
func onlyZerosFollow(text, form []byte) bool {
	rest, ok := bytes.CutPrefix(text, form)
	return ok && bytes.Count(text, []byte{'.'}) == 1 && len(bytes.Trim(rest, ".0")) == 0
}
