package feed

import "github.com/apache/arrow-go/v18/arrow/array"

// Traits are what a dump in files knows of itself besides its rows. Any other source
// has the zero value.
type Traits struct {
	// File is set for every dump in files or a pipe.
	File bool
	// Untyped is set if its format has only text, and so says nothing of types.
	Untyped bool
	// Temporary names a folder in which a job is still writing parts, and EmptyPart
	// a part that has no byte.
	Temporary, EmptyPart string
	// Lines is set if it is lines of text. Unterminated then names a file whose last
	// line has no line break. Both are known once the dump has been read.
	Lines        bool
	Unterminated string
}

// TraitsOf returns those of a source, which need not have any.
func TraitsOf(src any) Traits {
	if s, ok := src.(interface{ Traits() Traits }); ok {
		return s.Traits()
	}
	return Traits{}
}

// Objects is a source of JSON objects, whose columns are just the members that occur.
// Its methods return views, which last as long as it does.
type Objects interface {
	array.RecordReader
	// WithMembers adds columns that are all NULL.
	WithMembers(absent []string) Objects
	// WithKinds adds a last column, marked with KindsKey, if any column is value.Mixed.
	// Its cell has a byte for each of those, in the order of their names: StringKind
	// where the row has a string.
	WithKinds() Objects
}

const (
	// KindsKey is the metadata key of the column that Objects.WithKinds adds.
	KindsKey = "keydiff.kinds"
	// StringKind stands for a string in that column.
	StringKind = 's'
	// OtherKind stands for any other value.
	OtherKind = 'o'
)
