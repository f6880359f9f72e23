package feed

// Classed is a source in which each value has a storage class of its own, as in
// SQLite. A cell's text does not show it: 7, 7.0 and '7' are all "7".
type Classed interface {
	// AddClasses gives the source a last column, marked with ClassesKey, that has
	// the classes of its row. It is called before the source is read.
	AddClasses()
}

// ClassesKey is the metadata key of the column that AddClasses adds.
const ClassesKey = "keydiff.classes"

// OfferClasses makes a source add its classes if the target keeps them. The
// column is never compared, so call this once the compared columns are chosen.
func OfferClasses(source, target any) {
	classed, hasClasses := source.(Classed)
	keeper, ok := target.(interface{ KeepsClasses() bool })
	if hasClasses && ok && keeper.KeepsClasses() {
		classed.AddClasses()
	}
}
