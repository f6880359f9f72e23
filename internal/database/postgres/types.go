package postgres

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

// The built-in types' fixed identifiers.
const (
	oidBool        = 16
	oidBytea       = 17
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

// columnOf describes a field, for which the server has resolved any domain.
func columnOf(f pgconn.FieldDescription) database.Column {
	c := database.Text(f.Name)
	size := int(f.TypeModifier) - 4 // negative if there is no limit
	seconds := func(of database.Column) {
		c = of
		c.Scaled, c.Scale = true, min(int(uint16(f.TypeModifier)), 6)
	}
	switch f.DataTypeOID {
	case oidText:
	case oidVarchar, oidChar:
		c.Length, c.Padded = size, f.DataTypeOID == oidChar
	case oidName:
		c.Length, c.Opaque = longestName, true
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
		c = database.Decimal(f.Name, size>>16, scale)
		c.Scaled, c.Scale = size >= 0, scale
	case oidMoney:
		c.Opaque, c.Scaled, c.Scale = true, true, 2
	case oidDate:
		c.Type, c.Adapt = arrow.FixedWidthTypes.Date32, withEra
	case oidTimestamp, oidTimestampTZ:
		seconds(database.Timestamp(f.Name, 6, f.DataTypeOID == oidTimestampTZ))
		c.Adapt = withEra
	case oidTime:
		seconds(database.Of(f.Name, arrow.FixedWidthTypes.Time64us))
	case oidInterval:
		seconds(database.Marked(f.Name, value.Interval))
	case oidUUID:
		c = database.Marked(f.Name, value.UUID)
	case oidJSON, oidJSONB:
		c = database.Marked(f.Name, value.JSON)
	default:
		c.Opaque = true
	}
	return c
}

// withEra spells the years before 1 as the server reads them.
func withEra(form []byte) ([]byte, error) {
	if form[0] != '-' && !bytes.HasPrefix(form, []byte("0000")) {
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
	switch {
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
