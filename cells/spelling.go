package cells

import (
	"bytes"
	"math/bits"

	"github.com/keydiff/keydiff/internal/value"
)

// spelling is a way in which two cells can differ and yet mean the same.
type spelling struct {
	reason Reason
	// flags settle it in every column, or else typ does in one. It may have neither.
	flags []string
	typ   string
}

// The positions of the first spellings. Those for NULL texts follow, and then
// those for types.
const (
	emptyOrNull = iota
	spaces
	blankOrNull
	letterCase
	spacesAndCase
	decimalMark
	lineEndings
	composition
	firstNullText
)

// spellingSet has a bit for each position in speller.known.
type spellingSet uint32

func (s spellingSet) each(yield func(int) bool) {
	for s != 0 && yield(bits.TrailingZeros32(uint32(s))) {
		s &= s - 1
	}
}

// widened adds the spellings whose flags include those of any in s.
func (s spellingSet) widened() spellingSet {
	if s&(1<<spaces|1<<letterCase) != 0 {
		s |= 1 << spacesAndCase
	}
	if s&(1<<spaces|1<<emptyOrNull) != 0 {
		s |= 1 << blankOrNull
	}
	return s
}

// speller finds the spellings that explain a difference. It serves one
// goroutine.
type speller struct {
	known     []spelling
	nullTexts []string
	// types has the spellings that take --type, for which normalizers is set.
	types       spellingSet
	normalizers [32]value.Normalizer
	forms       [2][]byte
}

func newSpeller() *speller {
	s := &speller{
		known: []spelling{
			emptyOrNull:   {reason: EmptyOrNull, flags: []string{"--empty-is-null"}},
			spaces:        {reason: Spaces, flags: []string{"--trim"}},
			blankOrNull:   {reason: BlankOrNull, flags: []string{"--trim", "--empty-is-null"}},
			letterCase:    {reason: LetterCase, flags: []string{"--ignore-case"}},
			spacesAndCase: {reason: SpacesAndCase, flags: []string{"--trim", "--ignore-case"}},
			decimalMark:   {reason: DecimalMark},
			lineEndings:   {reason: LineEndings},
			composition:   {reason: Composition},
		},
		nullTexts: []string{"NULL", "null", "Null", "(null)", `\N`, "NA", "N/A", "n/a", "#N/A", "None", "NaN", "nan"},
	}
	for _, text := range s.nullTexts {
		s.known = append(s.known, spelling{reason: NullText, flags: []string{"--null", text}})
	}
	for _, t := range []spelling{
		{reason: NumberForm, typ: "decimal"},
		{reason: NumberForm, typ: "float"},
		{reason: NumberForm, typ: "decimal:1.234,5"},
		{reason: BoolForm, typ: "bool"},
		{reason: DateForm, typ: "date"},
		{reason: DateForm, typ: "timestamp"},
		{reason: DateForm, typ: "date:DD/MM/YYYY"},
		{reason: DateForm, typ: "date:MM/DD/YYYY"},
		{reason: DateForm, typ: "date:DD.MM.YYYY"},
	} {
		if parsed, err := value.ParseType(t.typ); err == nil {
			s.normalizers[len(s.known)] = parsed.Normalizer()
			s.types |= 1 << len(s.known)
			s.known = append(s.known, t)
		}
	}
	return s
}

// explain returns the spellings under which two different cells are equal. It
// adds to unfit the types that either cell is not of, and skips those already
// there: --type would refuse such a column.
func (s *speller) explain(cells [2][]byte, unfit *spellingSet) spellingSet {
	var found spellingSet
	for i := range (s.types &^ *unfit).each {
		if !s.read(i, cells[oldSide], oldSide) || !s.read(i, cells[newSide], newSide) {
			*unfit |= 1 << i
		} else if cells[oldSide] != nil && cells[newSide] != nil && bytes.Equal(s.forms[oldSide], s.forms[newSide]) {
			found |= 1 << i
		}
	}
	if i := s.explainText(cells[oldSide], cells[newSide]); i != none {
		return 1 << i
	}
	return found
}

// read leaves a cell's form under type i in s.forms, if it is of that type.
func (s *speller) read(i int, cell []byte, to side) bool {
	if cell == nil {
		return true
	}
	form, err := s.normalizers[i](s.forms[to][:0], cell)
	if err == nil {
		s.forms[to] = form
	}
	return err == nil
}
