package value

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Type says how to read a column's text.
type Type struct {
	Kind Kind
	// Layout settles an ambiguous spelling: "DD/MM/YYYY" or "unix" for dates and
	// timestamps, "1.234,5" for numbers.
	Layout string
}

var kindAliases = map[string]Kind{
	"string": Text, "integer": Int, "bigint": Int, "numeric": Decimal, "number": Decimal,
	"double": Float, "boolean": Bool, "datetime": Timestamp,
}

// ParseType reads a kind's name, with a layout after a colon if there is one.
func ParseType(spec string) (Type, error) {
	name, layout, _ := strings.Cut(spec, ":")
	name = strings.ToLower(strings.TrimSpace(name))
	kind, ok := kindAliases[name]
	if i := slices.Index(kindNames[:], name); i >= 0 {
		kind, ok = Kind(i), true
	}
	if !ok {
		return Type{}, fmt.Errorf("there is no type %q; the types are %s", name, strings.Join(kindNames[:], ", "))
	}
	t := Type{kind, layout}
	_, err := t.reader()
	return t, err
}

// String returns what ParseType reads.
func (t Type) String() string {
	if t.Layout == "" {
		return t.Kind.String()
	}
	return t.Kind.String() + ":" + t.Layout
}

// Normalizer appends to dst the one form of the value that text spells, which
// is never empty. After an error dst is as it was. A Normalizer allocates only
// for errors and to grow, and is for one goroutine.
type Normalizer = func(dst, text []byte) ([]byte, error)

// Normalizer returns a reader of t's spellings, or nil for Text.
func (t Type) Normalizer() Normalizer {
	read, err := t.reader()
	switch {
	case err != nil:
		return func(dst, _ []byte) ([]byte, error) { return dst, err }
	case read == nil:
		return nil
	}
	return func(dst, text []byte) ([]byte, error) {
		cell := text
		if t.Kind != Binary {
			if n := len(cell); n > 0 && (cell[0] <= ' ' || cell[n-1] <= ' ') {
				cell = bytes.TrimSpace(cell)
			}
			if len(cell) == 0 {
				return dst, t.misfit(text, errEmpty)
			}
		}
		out, err := read(dst, cell)
		if err != nil {
			return dst, t.misfit(text, err)
		}
		return out, nil
	}
}

// Chain returns a Normalizer that passes what first writes to second.
func Chain(first, second Normalizer) Normalizer {
	var between []byte
	return func(dst, text []byte) (_ []byte, err error) {
		if between, err = first(between[:0], text); err != nil {
			return dst, err
		}
		return second(dst, between)
	}
}

// Either returns a Normalizer that tries second where first fails.
func Either(first, second Normalizer) Normalizer {
	return func(dst, text []byte) ([]byte, error) {
		if out, err := first(dst, text); err == nil {
			return out, nil
		}
		return second(dst, text)
	}
}

// float32Type also reads a 32-bit float that was written with more digits than
// it needs: 0.100000001 and 0.10000000149011612 are 0.1. It leaves any other
// number as a Float does.
var float32Type = Type{Float, "32"}

func isFloat32(f arrow.Field) bool {
	return Plain(f.Type).ID() == arrow.FLOAT32 || Plain(f.Type).ID() == arrow.FLOAT16
}

// TypeFor returns the type under which fields compare as values of kind k. The
// last is that of the old side or the target.
func TypeFor(k Kind, fields ...arrow.Field) Type {
	// Numbers in text, such as JSON's, are spellings of the other side's floats.
	isFloat := func(f arrow.Field) bool { return kindOfType(f.Type) == Float }
	isText := func(f arrow.Field) bool { return kindOfType(f.Type) == Text }
	if k == Decimal && slices.ContainsFunc(fields, isFloat) && slices.ContainsFunc(fields, isText) {
		k = Float
	}
	t := Type{Kind: k}
	if k == Float && slices.ContainsFunc(fields, isFloat32) {
		t = float32Type
	}
	switch {
	case k == Float && ZeroSign.In(fields[len(fields)-1]):
		t.Layout += string(ZeroSign)
	case k == Text && slices.ContainsFunc(fields, Padding.In):
		t = PaddedText
	case k == Binary && slices.ContainsFunc(fields, UUIDForm.In):
		t = Binary16
	}
	return t
}

// signed returns a float type that keeps the sign of zero, and whether t does not.
func (t Type) signed() (_ Type, differs bool) {
	if t.Kind == Float {
		t.Layout, differs = strings.CutSuffix(t.Layout, string(ZeroSign))
	}
	return t, differs
}

// For returns the Normalizer that brings the cells of f to t's form, or nil if
// they have it already. The layout applies only where f is not of t's family
// itself, since typed cells have one spelling.
func (t Type) For(f arrow.Field) Normalizer {
	if signed, differs := t.signed(); differs {
		return withoutZeroSign(signed.For(f))
	}
	own := KindOf(f)
	switch money, isMoney := MoneyOf(f); {
	case isMoney && t.Kind.Numeric():
		return Chain(money.Normalizer(), Type{Kind: t.Kind}.Normalizer())
	case t == float32Type && !isFloat32(f):
	case Canonical(f) && (own == t.Kind || own == Int && t.Kind == Decimal):
		return nil
	case own == Bool && t.Kind.Numeric():
		return Either(readBit, Type{Kind: t.Kind}.Normalizer()) // MySQL's may be any small number
	case own.Numeric() && t.Kind.Numeric(), own.dated():
		t.Layout = ""
	}
	return t.Normalizer()
}

func (t Type) reader() (Normalizer, error) {
	switch signed, differs := t.signed(); {
	case differs:
		read, err := signed.reader()
		return withoutZeroSign(read), err
	case t == PaddedText: // its form may be empty, so it is left to Unpad
	case t == Binary16:
		return readBinary16, nil
	case t.Kind.Numeric():
		return numberReader(t)
	case t.Kind.dated():
		return dateReader(t)
	case t.Layout != "":
		return nil, fmt.Errorf("the type %s takes no layout", t.Kind)
	}
	switch t.Kind {
	case Bool:
		return readBool, nil
	case Time:
		return readTime, nil
	case Duration:
		return readDuration, nil
	case Interval:
		return readInterval, nil
	case Binary:
		return readBinary, nil
	case UUID:
		return readUUID, nil
	case JSON:
		return new(jsonReader).read, nil
	}
	return nil, nil
}

var (
	// errSpelling is a reader's error when it has no advice to give.
	errSpelling = errors.New("unknown spelling")
	errEmpty    = errors.New("pass --empty-is-null if empty cells stand for NULL")
)

func (t Type) misfit(text []byte, cause error) error {
	shown := fmt.Sprintf("%.60q", text)
	if !errors.Is(cause, errSpelling) {
		return fmt.Errorf("%s is not a valid %s: %w", shown, t, cause)
	}
	for _, word := range []string{"null", "na", "n/a", "#n/a", "none", "nan", "nat", `\n`, "-"} {
		if is(text, word) {
			return fmt.Errorf("%s is not a valid %s: pass --null '%s' if it stands for NULL", shown, t, text)
		}
	}
	if t.Kind == Bool && len(text) > 0 && isDigit(text[len(text)-1]) {
		return fmt.Errorf("%s is not a valid %s: give the column --type COLUMN=int if it holds numbers", shown, t)
	}
	return fmt.Errorf("%s is not a valid %s", shown, t)
}

// is reports whether text is word, which is lower-case ASCII, in any case.
func is(text []byte, word string) bool {
	if len(text) != len(word) {
		return false
	}
	for i, c := range text {
		if c != word[i] && (!isLetter(c) || c|0x20 != word[i]) {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
