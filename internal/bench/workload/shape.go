// Package workload generates pairs of dumps, old and new, whose differences
// are known. Every cell is a function of the seed and its position, so a dump
// of any size is written in parallel, in constant memory, with the same bytes
// for any number of workers.
package workload

import (
	"fmt"
	"slices"
	"strings"
)

// Shape describes a pair of dumps. The zero value of each field is as in
// "flat": 21 columns, a row per key, a whole number as the key in the first
// column, each side in its own random order, and 1% of keys changed, 0.5% added
// and 0.5% deleted.
type Shape struct {
	Name, About string
	// Width is the number of columns.
	Width int
	// NoteBytes, if set, is the size of every cell of the "note" column.
	NoteBytes int
	Key       KeyKind
	// KeyLast puts the key after the other columns.
	KeyLast bool
	Spread  Spread
	Churn   Churn
	Noise   Noise
	// Sorted keeps both sides in key order.
	Sorted bool
	// Reordered reverses the new side's columns.
	Reordered bool
	// Quoted quotes every cell that is not NULL, ends lines with CRLF and puts
	// quotes, commas and newlines in some cells.
	Quoted bool
}

// KeyKind is what the key is made of.
type KeyKind uint8

// The kinds of key.
const (
	Serial    KeyKind = iota // "id", a whole number
	UUID                     // "id", 36 characters
	Composite                // "tenant" and "id", neither of which is unique
)

// Spread is how rows are shared out among keys.
type Spread uint8

// The spreads.
const (
	OneRow Spread = iota
	Fanout        // 1 to 360 rows a key, 44 on average
	Skewed        // one unchanged key has half the rows
)

// Churn is how many keys differ.
type Churn uint8

// The churns.
const (
	TwoPercent Churn = iota
	NoChange
	AllChanged
)

// Noise is a difference on the new side that a comparison rule should hide. It
// is not part of the Answer's counts.
type Noise uint8

// The noises. All but Touched are in one row of ten.
const (
	NoNoise      Noise = iota
	Touched            // "updated_at" differs in every row
	Spaces             // "name" has spaces around it
	UpperCase          // "status" is in capitals
	EmptyStrings       // NULL is the empty string
	NullWords          // NULL is the text NULL
	Zeros              // "price" has two more zeros at its end
)

// Shapes returns every named shape, the three main ones first.
func Shapes() []Shape {
	return []Shape{
		{Name: "flat", About: "a row per key, 21 columns"},
		{Name: "fanout", About: "1 to 360 rows per key, 44 on average", Spread: Fanout},
		{Name: "quoted", About: "every cell quoted, CRLF, quotes and newlines in cells", Quoted: true},
		{Name: "narrow", About: "3 columns", Width: 3},
		{Name: "wide", About: "500 columns", Width: 500},
		{Name: "long", About: "a 10 KB cell in every row", NoteBytes: 10_000},
		{Name: "uuid", About: "UUID keys", Key: UUID},
		{Name: "composite", About: "a key of two columns", Key: Composite},
		{Name: "key-last", About: "the key in the last column", KeyLast: true},
		{Name: "sorted", About: "both sides in key order", Sorted: true},
		{Name: "skewed", About: "one key has half the rows", Spread: Skewed},
		{Name: "unchanged", About: "no key differs", Churn: NoChange},
		{Name: "all-changed", About: "every key differs", Churn: AllChanged},
		{Name: "reordered", About: "the new side's columns are reversed", Reordered: true},
		{Name: "touched", About: "updated_at differs in every row (--ignore updated_at)", Noise: Touched},
		{Name: "spaces", About: "some cells gain spaces (--trim)", Noise: Spaces},
		{Name: "capitals", About: "some cells turn to capitals (--ignore-case)", Noise: UpperCase},
		{Name: "empties", About: "some NULLs become empty strings (--empty-is-null)", Noise: EmptyStrings},
		{Name: "null-words", About: "some NULLs are spelt out (--null NULL)", Noise: NullWords},
		{Name: "zeros", About: "some prices gain zeros (--type price=decimal)", Noise: Zeros},
	}
}

// Named returns one of Shapes.
func Named(name string) (Shape, error) {
	shapes := Shapes()
	if i := slices.IndexFunc(shapes, func(s Shape) bool { return s.Name == name }); i >= 0 {
		return shapes[i], nil
	}
	var known []string
	for _, s := range shapes {
		known = append(known, s.Name)
	}
	return Shape{}, fmt.Errorf("no shape is called %q; the shapes are %s", name, strings.Join(known, ", "))
}

// KeyColumns returns the names of the key columns.
func (s Shape) KeyColumns() []string {
	if s.Key == Composite {
		return []string{"tenant", "id"}
	}
	return []string{"id"}
}

// RowsLike returns the number of rows that take about as many bytes as n rows
// of "flat", and at most n.
func (s Shape) RowsLike(n int64) int64 {
	const flatBytes = 190
	size := max(flatBytes, s.Width*flatBytes/defaultWidth) + s.NoteBytes
	return max(1, n*flatBytes/int64(size))
}
