package database

// Class is how a SQLite value is stored, which its column does not decide.
type Class byte

// The classes. Usual stands for the one that the column's kind implies.
const (
	Usual   Class = '.'
	Integer Class = 'i'
	Real    Class = 'r'
	String  Class = 't'
	Blob    Class = 'b'
)

// classMark starts a cell of a Classed column that names its class. Text that
// starts with this byte must do so too.
const classMark = 0

// AppendClassed appends a cell that names its class.
func AppendClassed(dst []byte, class Class, form []byte) []byte {
	return append(append(dst, classMark, byte(class)), form...)
}

// NeedsClass reports whether text would be misread unless it named its class.
func NeedsClass(text []byte) bool { return len(text) > 0 && text[0] == classMark }

// CutClass takes a cell of a Classed column apart.
func CutClass(cell []byte) (Class, []byte) {
	if len(cell) < 2 || cell[0] != classMark {
		return Usual, cell
	}
	return Class(cell[1]), cell[2:]
}

// ClassedRows are Rows that know how their values are stored.
type ClassedRows interface {
	// Classes has a Class for each cell of the current row, or is nil if all are
	// Usual.
	Classes() []byte
}
