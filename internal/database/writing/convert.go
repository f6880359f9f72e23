package writing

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

// errSpelling rejects a key that the list takes as text, and that the table
// would keep in the spelling of what may be another key.
var errSpelling = errors.New("pass --rebuild, so that the list reads keys as the table's types")

// converter turns a source's cells into a column's, and refuses any that would
// not come back the same.
type converter struct {
	column database.Column
	kind   value.Kind
	isKey  bool
	// nulls are the texts that stand for NULL.
	nulls []string
	// normalize is nil for cells that need no respelling.
	normalize value.Normalizer
	// verbatim is set if the column's spelling must be the source's.
	verbatim      bool
	keepsSpelling bool
	fit           func(form, text []byte) error // nil if everything fits
}

func newConverter(c database.Column, source arrow.Field, layout engine.Layout, isKey bool) (converter, error) {
	v := converter{column: c, kind: c.Kind(), isKey: isKey, fit: fitter(c, isKey)}
	// Even a typed cell is read again, since SQLite's may be anything.
	v.normalize = value.Type{Kind: v.kind}.Normalizer()
	if c.Bit {
		v.normalize = readBit()
	}
	if source.Type == nil { // a scope's value or a digest
		return v, nil
	}
	rules := layout.Rules
	v.nulls = slices.Clone(rules.Null)
	spec, typed := rules.Types[source.Name]
	if v.kind == value.Text {
		if c.Padded && spec == value.PaddedText.String() { // so a and its padded form are one key already
			v.fit, typed = fitter(c, false), false
			v.column.Adapt = unpadding(c.Adapt)
		}
		v.keepsSpelling = typed || rules.Trim || rules.IgnoreCase || rules.EmptyIsNull || value.KindOf(source) != value.Text
		return v, nil
	}
	if rules.EmptyIsNull {
		v.nulls = append(v.nulls, "")
	}
	if v.kind == value.JSON && !isKey {
		v.normalize = nil // the server checks it, and some keep its spelling
		return v, nil
	}
	if value.KindOf(source) == value.Bool && v.kind.Numeric() {
		v.normalize = readBit()
	}
	v.verbatim = isKey && !typed && value.KindOf(source) == value.Text
	if typed {
		t, err := value.ParseType(spec)
		if err != nil {
			return v, err
		}
		if first := t.For(source); first != nil && t.Layout != "" {
			v.normalize = chain(first, v.normalize)
		}
	}
	return v, nil
}

// unpadding drops a cell's padding, and then applies adapt if there is one.
func unpadding(adapt func([]byte) ([]byte, error)) func([]byte) ([]byte, error) {
	return func(form []byte) ([]byte, error) {
		if form = value.Unpad(form); adapt == nil {
			return form, nil
		}
		return adapt(form)
	}
}

// readBit reads a Bool as 1 or 0, and any other integer as itself.
func readBit() value.Normalizer {
	bit, integer := value.Type{Kind: value.Int}.For(value.Field("", value.Bool)), value.Type{Kind: value.Int}.Normalizer()
	return func(dst, text []byte) ([]byte, error) {
		if out, err := bit(dst, text); err == nil {
			return out, nil
		}
		return integer(dst, text)
	}
}

func chain(first, second value.Normalizer) value.Normalizer {
	var between []byte
	return func(dst, text []byte) (_ []byte, err error) {
		if between, err = first(between[:0], text); err != nil {
			return dst, err
		}
		return second(dst, between)
	}
}

// cell appends the encoded cell for text, which is nil for NULL.
func (v *converter) cell(dst row.Row, text []byte) (row.Row, error) {
	for _, null := range v.nulls {
		if text != nil && string(text) == null {
			text = nil
		}
	}
	if text == nil {
		if v.column.NotNull {
			return nil, fmt.Errorf("column %q cannot be NULL", v.column.Name)
		}
		return row.AppendNull(dst), nil
	}
	out, err := v.value(dst, text)
	if len(out) == len(dst) {
		out = append(out, row.Empty)
	}
	return append(out, row.End), err
}

// value appends text as the database takes it.
func (v *converter) value(dst, text []byte) (out []byte, err error) {
	if v.normalize == nil {
		out = append(dst, text...)
	} else if out, err = v.normalize(dst, text); err != nil {
		return nil, v.refusal(err)
	}
	form := out[len(dst):]
	if v.fit != nil {
		if err := v.fit(form, text); err != nil {
			return nil, v.refusal(fmt.Errorf("%.60q %w", text, err))
		}
	}
	if v.verbatim && !bytes.Equal(form, text) {
		return nil, v.refusal(fmt.Errorf("%.60q would become %.60q; %w", text, form, errSpelling))
	}
	if v.kind == value.Decimal && !v.isKey && !v.column.Scaled && onlyZerosFollow(text, form) {
		out = append(dst, text...) // such a column remembers that 1.50 has two places
	}
	if v.column.Adapt == nil {
		return out, nil
	}
	if form, err = v.column.Adapt(out[len(dst):]); err != nil {
		return nil, v.refusal(fmt.Errorf("%.60q %w", text, err))
	}
	return append(out[:len(dst)], form...), nil
}

func (v *converter) refusal(cause error) error {
	return fmt.Errorf("column %q (%s): %w", v.column.Name, v.column.Declared, cause)
}

// onlyZerosFollow reports whether text is form with zeros after the point.
func onlyZerosFollow(text, form []byte) bool {
	rest, ok := bytes.CutPrefix(text, form)
	return ok && bytes.Count(text, []byte{'.'}) == 1 && len(bytes.Trim(rest, ".0")) == 0
}
