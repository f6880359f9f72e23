package oracle

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	ora "github.com/sijms/go-ora/v2"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/database/sqldriver"
	"github.com/keydiff/keydiff/internal/value"
)

// The driver would give wrong values for these.
var (
	errLocalZone = errors.New("is a TIMESTAMP WITH LOCAL TIME ZONE, which the driver shifts; select SYS_EXTRACT_UTC of it in a --query")
	errObject    = errors.New("is an XMLTYPE or an object such as SDO_GEOMETRY, which the driver cannot read; " +
		"select XMLSERIALIZE, SDO_UTIL.TO_WKTGEOMETRY or the like of it in a --query")
	errInterval = errors.New("is an INTERVAL with more than 6 places, which the driver cuts; select TO_CHAR of it in a --query")
	errEightBit = errors.New("has a ?, which in a US7ASCII database may stand for any 8-bit character; select UTL_RAW.CAST_TO_RAW of it in a --query")
)

// readingOf knows types by the names of the driver's constants.
func (c conn) readingOf(name string, t sqldriver.Type) sqldriver.Reading {
	r := sqldriver.Reading{Column: database.Text(name)}
	switch t.Name {
	case ora.NUMBER.String(): // it comes as text, without the zeros of its scale
		r.Column = database.Decimal(name, t.Precision, t.Scale)
		if t.Scale == 0 && 0 < t.Precision && t.Precision <= 18 {
			r.Column = database.Of(name, arrow.PrimitiveTypes.Int64)
		}
	case ora.BFloat.String(), ora.IBFloat.String():
		r.Type = arrow.PrimitiveTypes.Float32
	case ora.BDouble.String(), ora.IBDouble.String():
		r.Type = arrow.PrimitiveTypes.Float64
	case ora.DATE.String(): // which has a time of day
		r.Column = database.Timestamp(name, 0, false)
	case ora.TIMESTAMP.String(), ora.TimeStampDTY.String():
		r.Column = database.Timestamp(name, places(t), false)
	case ora.TIMESTAMPTZ.String(), ora.TimeStampTZ_DTY.String():
		r.Column = database.Timestamp(name, places(t), true)
	case ora.TimeStampLTZ_DTY.String(), ora.TimeStampeLTZ.String():
		r.Refusal = errLocalZone
	case ora.XMLType.String(), ora.OCIXMLType.String(), ora.OCIRef.String():
		r.Refusal = errObject
	case ora.IntervalDS.String(), ora.IntervalDS_DTY.String():
		if places(t) > 6 {
			r.Refusal = errInterval
		}
	case ora.RAW.String(), ora.VarRaw.String(), ora.LongRaw.String(), ora.LongVarRaw.String(), ora.OCIBlobLocator.String():
		r.Type = arrow.BinaryTypes.Binary
	case ora.CHAR.String():
		r.Padded = true
	}
	if r.Kind() == value.Text && c.isSevenBit() {
		r.Check = checkSevenBit
	}
	return r
}

// places returns those of a second in a time or an interval. The driver has no method
// that tells them, so a test pins the fields that do.
func places(t sqldriver.Type) int {
	sets := reflect.ValueOf(t.Result).Elem().FieldByName("resultSets")
	return int(sets.Index(0).FieldByName("cols").Elem().Index(t.Index).FieldByName("Scale").Uint())
}

// isSevenBit reads the database's character set in the same way.
func (c conn) isSevenBit() bool {
	const us7ascii = 1
	return reflect.ValueOf(c.Driver()).Elem().FieldByName("tcpNego").Elem().FieldByName("ServerCharset").Int() == us7ascii
}

func checkSevenBit(cell []byte) error {
	if bytes.IndexByte(cell, '?') >= 0 {
		return errEightBit
	}
	return nil
}
