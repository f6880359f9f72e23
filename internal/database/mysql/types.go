package mysql

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/sqldriver"
	"github.com/keydiff/keydiff/internal/value"
)

func readingOf(name string, t sqldriver.Type) sqldriver.Reading {
	r := sqldriver.Reading{Column: database.Text(name)}
	switch t.Name {
	case "TINYINT", "UNSIGNED TINYINT", "SMALLINT", "YEAR":
		r.Type = arrow.PrimitiveTypes.Int16
	case "UNSIGNED SMALLINT", "MEDIUMINT", "UNSIGNED MEDIUMINT", "INT":
		r.Type = arrow.PrimitiveTypes.Int32
	case "UNSIGNED INT", "BIGINT":
		r.Type = arrow.PrimitiveTypes.Int64
	case "UNSIGNED BIGINT":
		r.Type = arrow.PrimitiveTypes.Uint64
	case "BOOLEAN":
		r.Type = arrow.FixedWidthTypes.Boolean
	case "BIT":
		r.Type, r.Bytes = arrow.PrimitiveTypes.Uint64, appendBits
	case "FLOAT":
		r.Type, r.UnsignedZero = arrow.PrimitiveTypes.Float32, true
	case "DOUBLE":
		r.Type, r.UnsignedZero = arrow.PrimitiveTypes.Float64, true
	case "CHAR":
		r.Padded = true
	case "DECIMAL":
		r.Column, r.Bytes = database.Decimal(name, t.Precision, t.Scale), appendUnfilled
	case "DATE":
		r.Type = arrow.FixedWidthTypes.Date32
	case "DATETIME", "TIMESTAMP":
		r.Column = database.Timestamp(name, 6, t.Name == "TIMESTAMP")
	case "TIME": // which may be negative, or longer than a day
		r.Column = database.Marked(name, value.Time)
	case "JSON":
		r.Column = database.Marked(name, value.JSON)
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "GEOMETRY", "VECTOR":
		r.Type = arrow.BinaryTypes.Binary
	}
	return r
}

func appendBits(dst, raw []byte) []byte {
	var n uint64
	for _, b := range raw {
		n = n<<8 | uint64(b)
	}
	return strconv.AppendUint(dst, n, 10)
}

// appendUnfilled drops the zeros that ZEROFILL puts before a decimal.
func appendUnfilled(dst, text []byte) []byte {
	for len(text) > 1 && text[0] == '0' && text[1] != '.' {
		text = text[1:]
	}
	return append(dst, text...)
}

// refine adds to a column what the catalog knows of it and the driver does not.
func refine(c *database.Column, base string, length int) {
	switch base {
	case "char", "varchar":
		c.Length, c.Padded = length, base == "char"
	case "binary", "varbinary":
		if length == 16 {
			c.Field = value.UUIDForm.Mark(c.Field)
		}
	case "tinyint", "bit":
		if c.Declared == "tinyint(1)" || c.Declared == "bit(1)" {
			c.Type, c.Bit = arrow.FixedWidthTypes.Boolean, true
		}
	case "decimal", "float", "double":
		c.Scaled, c.Adapt = true, finite
	case "timestamp":
		c.Adapt = func(form []byte) ([]byte, error) { return bytes.TrimSuffix(form, []byte{'Z'}), nil }
	case "enum":
		for _, quoted := range regexp.MustCompile(`'(?:[^']|'')*'`).FindAllString(c.Declared, -1) {
			c.Labels = append(c.Labels, database.Disclose(quoted))
		}
	case "uuid":
		c.Field = value.Field(c.Name, value.UUID)
	case "set", "inet4", "inet6":
		c.Opaque = true
	}
}

// finite keeps NaN and Infinity out of statements, where they would be names.
func finite(form []byte) ([]byte, error) {
	if form[len(form)-1] > '9' {
		return nil, errors.New("is not a finite number")
	}
	return form, nil
}

// declare returns the type of a new column, and whether an index on it needs a
// length.
func declare(f arrow.Field) (declared string, long bool) {
	if precision, scale, ok := database.DecimalSize(f); ok && precision <= 65 && scale <= 30 {
		return fmt.Sprintf("DECIMAL(%d, %d)", precision, scale), false
	}
	if _, isMoney := value.MoneyOf(f); isMoney {
		return "DECIMAL(23, 4)", false
	}
	switch value.KindOf(f) {
	case value.Int:
		if database.Is(f, arrow.UINT64) {
			return "BIGINT UNSIGNED", false
		}
		return "BIGINT", false
	case value.Float:
		return "DOUBLE", false
	case value.Bool:
		return "BOOLEAN", false
	case value.Date:
		return "DATE", false
	case value.Timestamp, value.TimestampTZ: // TIMESTAMP ends in 2038
		return "DATETIME(6)", false
	case value.Time:
		return "TIME(6)", false
	case value.Binary:
		return "LONGBLOB", true
	}
	return "LONGTEXT", true
}
