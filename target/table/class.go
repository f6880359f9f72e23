package table

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// usualClass returns the class in which SQLite would best keep a field's values.
// For a decimal it is Integer, which takes what has a fraction as a Real.
func usualClass(f arrow.Field) database.Class {
	switch value.KindOf(f) {
	case value.Int, value.Decimal:
		return database.Integer
	case value.Float:
		return database.Real
	case value.Binary:
		return database.Blob
	}
	return database.String
}

// appendClassed appends a cell that names its class, if the column would not give
// it that class by itself. class is what a SQLite source says of the cell.
func (v *converter) appendClassed(dst, text []byte, class database.Class) (out []byte, named bool) {
	unusual := class != database.Usual
	if !unusual {
		class = v.usual
	} else if v.usual == database.Blob { // such a column is read as bytes, whatever it holds
		text, _ = value.ParseBinary(nil, text)
	}
	switch {
	case v.kind == value.Binary:
		named = v.classed && class != database.Blob
	case class == database.Blob:
		named = v.column.Untyped || unusual
	case v.column.Untyped && class != database.String:
		text, class, named = asNumber(text, class)
		named = named && (!v.isKey || v.classed || v.usual != database.Integer || class == database.Integer)
	case v.kind == value.Text:
		class, named = database.String, database.NeedsClass(text)
	case unusual: // a column of numbers keeps what is not one of them as it comes
		_, err := v.normalize(dst, text)
		named = err != nil
	}
	if !named {
		return dst, false
	}
	return database.AppendClassed(dst, class, text), true
}

// asNumber returns a number as SQLite gives it back, if it keeps all its digits.
func asNumber(text []byte, class database.Class) ([]byte, database.Class, bool) {
	if _, err := strconv.ParseInt(string(text), 10, 64); err == nil && class == database.Integer {
		return text, class, true
	}
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil || string(text) == "NaN" || !fitsFloat(text, text, 64) {
		return text, class, false
	}
	return value.AppendFloat(nil, n, 64), database.Real, true
}
