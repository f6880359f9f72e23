package digest

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// Rules say which cells are equal, in all columns. Their JSON is part of the
// stored format.
type Rules struct {
	Null        []string `json:"null,omitempty"`
	EmptyIsNull bool     `json:"empty_is_null,omitempty"`
	Trim        bool     `json:"trim,omitempty"`
	IgnoreCase  bool     `json:"ignore_case,omitempty"`
}

// HasRules reports whether any rule is on.
func (r Rules) HasRules() bool { return r.editsCells() || r.IgnoreCase }

func (r Rules) editsCells() bool { return r.Trim || r.EmptyIsNull || len(r.Null) > 0 }

// rules bring cells to the form in which they are compared, for one goroutine.
type rules struct {
	*Binding
	normalizers []value.Normalizer
	padded      []bool
	nulls       [][]byte
	// No rule but letter case changes a text cell unless its first or its last
	// byte is marked.
	first, last [256]bool
}

func newRules(b *Binding) *rules {
	r := &rules{Binding: b, normalizers: make([]value.Normalizer, len(b.Types)), padded: make([]bool, len(b.Types))}
	for _, column := range b.Compared {
		r.normalizers[column], r.padded[column] = b.normalizer(column), b.unpads(column)
	}
	r.first[row.Empty] = b.editsCells()
	for _, text := range b.Null {
		r.nulls = append(r.nulls, []byte(text))
		if text == "" {
			continue
		}
		start, _ := utf8.DecodeRuneInString(text)
		r.first[text[0]] = true
		for other := unicode.SimpleFold(start); b.IgnoreCase && other != start; other = unicode.SimpleFold(other) {
			r.first[string(other)[0]] = true
		}
	}
	for _, span := range unicode.White_Space.R16 {
		for c := rune(span.Lo); b.Trim && c <= rune(span.Hi); c += rune(span.Stride) {
			text := string(c)
			r.first[text[0]], r.last[text[len(text)-1]] = true, true
		}
	}
	return r
}

// text applies the rules that trim a cell or make it NULL.
func (r *rules) text(cell []byte) []byte {
	if r.Trim && len(cell) > 0 {
		cell = bytes.TrimSpace(cell)
		if cell == nil {
			cell = []byte{}
		}
	}
	if len(cell) == 0 && r.EmptyIsNull {
		return nil
	}
	for _, null := range r.nulls {
		if bytes.Equal(cell, null) || r.IgnoreCase && bytes.EqualFold(cell, null) {
			return nil
		}
	}
	return cell
}

// appendCell applies every rule but letter case.
func (r *rules) appendCell(dst row.Row, column int, cell []byte) (row.Row, error) {
	if r.padded[column] {
		cell = value.Unpad(cell)
	}
	cell = r.text(cell)
	if cell != nil && r.normalizers[column] != nil {
		typed, err := r.normalizers[column](dst, cell)
		if err == nil {
			return append(typed, row.End), nil
		}
		if r.Declared(column) {
			return dst, fmt.Errorf("column %q: %w", r.Schema.Field(column).Name, err)
		}
	}
	return row.AppendCell(dst, cell), nil
}

// Normalizer returns a function, for one goroutine, that gives the form in which
// a cell of a column is compared. It uses dst for room, and nil is NULL.
func (b *Binding) Normalizer() func(dst []byte, column int, cell []byte) []byte {
	r := newRules(b)
	var unfolded row.Row
	return func(dst []byte, column int, cell []byte) []byte {
		var err error
		unfolded, err = r.appendCell(unfolded[:0], column, cell)
		if err != nil {
			return cell
		}
		start := len(dst)
		if b.IgnoreCase {
			dst = appendFolded(dst, unfolded)
		} else {
			dst = append(dst, unfolded...)
		}
		return row.Text(dst[start : len(dst)-1])
	}
}
