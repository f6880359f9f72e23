package postgres

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// The built-in types' fixed identifiers.
const (
	oidBool        = 16
	oidBytea       = 17
	oidByte        = 18
	oidName        = 19
	oidInt8        = 20
	oidInt2        = 21
	oidInt4        = 23
	oidText        = 25
	oidJSON        = 114
	oidFloat4      = 700
	oidFloat8      = 701
	oidMoney       = 790
	oidChar        = 1042
	oidVarchar     = 1043
	oidDate        = 1082
	oidTime        = 1083
	oidTimestamp   = 1114
	oidTimestampTZ = 1184
	oidInterval    = 1186
	oidNumeric     = 1700
	oidUUID        = 2950
	oidJSONB       = 3802
)

// longestName is the number of bytes at which the server cuts a name.
const longestName = 63

// columnOf describes a column of a type that is no domain.
func columnOf(name string, oid uint32, modifier int32) database.Column {
	c := database.Text(name)
	size := int(modifier) - 4 // negative if there is no limit
	switch oid {
	case oidText:
	case oidVarchar, oidChar:
		c.Length, c.Padded = size, oid == oidChar
	case oidName:
		c.Length = longestName
	case oidBool:
		c.Type = arrow.FixedWidthTypes.Boolean
	case oidBytea:
		c.Type = arrow.BinaryTypes.Binary
	case oidInt2:
		c.Type = arrow.PrimitiveTypes.Int16
	case oidInt4:
		c.Type = arrow.PrimitiveTypes.Int32
	case oidInt8:
		c.Type = arrow.PrimitiveTypes.Int64
	case oidFloat4:
		c.Type = arrow.PrimitiveTypes.Float32
	case oidFloat8:
		c.Type = arrow.PrimitiveTypes.Float64
	case oidNumeric:
		scale := (size&0x7ff ^ 0x400) - 0x400 // eleven bits, signed
		c = database.Decimal(name, size>>16, scale)
		c.Scaled = size >= 0
	case oidMoney, oidByte: // read back as they are, since a cast would round or cut them
	case oidDate:
		c.Type, c.Adapt = arrow.FixedWidthTypes.Date32, withEra
	case oidTimestamp, oidTimestampTZ:
		c = database.Timestamp(name, 6, oid == oidTimestampTZ)
		c.Adapt = withEra
	case oidTime:
		c = database.Of(name, arrow.FixedWidthTypes.Time64us)
	case oidInterval:
		c = database.Marked(name, value.Interval)
	case oidUUID:
		c = database.Marked(name, value.UUID)
	case oidJSON, oidJSONB:
		c = database.Marked(name, value.JSON)
	default:
		c.Opaque = true
	}
	return c
}

// withEra spells the years before 1 as the server reads them.
func withEra(form []byte) ([]byte, error) {
	if form[0] != '-' && !bytes.HasPrefix(form, []byte("0000")) || bytes.HasPrefix(form, []byte("0000-00")) {
		return form, nil
	}
	end := bytes.IndexByte(form[1:], '-') + 1
	year, err := strconv.Atoi(string(form[:end]))
	if err != nil {
		return form, nil //nolint:nilerr // -infinity has no year
	}
	return fmt.Appendf(nil, "%04d%s BC", 1-year, form[end:]), nil
}

// declare returns the type of a new column.
func declare(f arrow.Field) string {
	if precision, scale, ok := database.DecimalSize(f); ok {
		return fmt.Sprintf("numeric(%d, %d)", precision, scale)
	}
	switch _, isMoney := value.MoneyOf(f); {
	case isMoney:
		return "numeric"
	case database.Is(f, arrow.UINT64):
		return "numeric(20)"
	case database.Is(f, arrow.INT32):
		return "integer"
	case database.Is(f, arrow.INT16):
		return "smallint"
	case database.Is(f, arrow.FLOAT32):
		return "real"
	}
	return [...]string{
		value.Text: "text", value.Int: "bigint", value.Decimal: "numeric", value.Float: "double precision",
		value.Bool: "boolean", value.Date: "date", value.Timestamp: "timestamp", value.TimestampTZ: "timestamptz",
		value.Time: "time", value.Duration: "interval", value.Interval: "interval", value.Binary: "bytea",
		value.UUID: "uuid", value.JSON: "jsonb",
	}[value.KindOf(f)]
}
