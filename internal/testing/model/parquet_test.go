package model

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"
)

// encodeParquet lets Arrow parse the cells. Its own Parquet writer would bring gRPC
// into go.mod.
func encodeParquet(columns []*column, rows []record) ([]byte, error) {
	batch, err := toBatch(columns, rows)
	if err != nil {
		return nil, err
	}
	group, values := parquet.Group{}, map[string]func(int) any{}
	for i, c := range columns {
		node, value := parquetColumn(batch.Column(i))
		group[c.name], values[c.name] = parquet.Optional(node), value
	}
	schema := parquet.NewSchema("dump", group)
	var out bytes.Buffer
	w := parquet.NewWriter(&out, schema, parquet.MaxRowsPerRowGroup(5))
	for n, r := range rows {
		var cells parquet.Row
		for i, field := range schema.Fields() {
			if r[field.Name()] == null {
				cells = append(cells, parquet.NullValue().Level(0, 0, i))
			} else {
				cells = append(cells, parquet.ValueOf(values[field.Name()](n)).Level(0, 1, i))
			}
		}
		if _, err := w.WriteRows([]parquet.Row{cells}); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return out.Bytes(), err
}

func parquetColumn(cells arrow.Array) (node parquet.Node, value func(int) any) {
	switch cells := cells.(type) {
	case *array.Int64:
		return parquet.Int(64), func(n int) any { return cells.Value(n) }
	case *array.Float64:
		return parquet.Leaf(parquet.DoubleType), func(n int) any { return cells.Value(n) }
	case *array.Boolean:
		return parquet.Leaf(parquet.BooleanType), func(n int) any { return cells.Value(n) }
	case *array.Date32:
		return parquet.Date(), func(n int) any { return int32(cells.Value(n)) }
	case *array.Timestamp:
		return parquet.TimestampAdjusted(parquet.Microsecond, false), func(n int) any { return int64(cells.Value(n)) }
	case *array.Decimal128:
		t := cells.DataType().(*arrow.Decimal128Type)
		return parquet.Decimal(int(t.Scale), int(t.Precision), parquet.Int64Type), func(n int) any { return int64(cells.Value(n).LowBits()) }
	}
	return parquet.String(), func(n int) any { return cells.ValueStr(n) }
}

func decodeParquet(data []byte) (rows []record, err error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	reader := parquet.NewReader(file)
	for buffer := make([]parquet.Row, 1); ; {
		if n, err := reader.ReadRows(buffer); n == 0 && errors.Is(err, io.EOF) {
			return rows, nil
		} else if n == 0 {
			return nil, err
		}
		r := record{}
		for i, field := range file.Schema().Fields() {
			r[field.Name()] = parquetText(field.Type(), buffer[0][i])
		}
		rows = append(rows, r)
	}
}

func parquetText(t parquet.Type, v parquet.Value) string {
	switch {
	case v.IsNull():
		return null
	case v.Kind() == parquet.Double:
		return formatNumber(v.Double())
	case t.LogicalType() == nil:
		return v.String()
	}
	switch logical := t.LogicalType().Value.(type) {
	case *parquetformat.DateType:
		return arrow.Date32(v.Int32()).FormattedString()
	case *parquetformat.TimestampType:
		return time.Unix(0, v.Int64()*int64(logical.Unit.Value.Duration())).UTC().Format(time.RFC3339Nano)
	case *parquetformat.DecimalType:
		unscaled := v.Int64()
		if v.Kind() == parquet.FixedLenByteArray {
			unscaled = new(big.Int).SetBytes(v.ByteArray()).Int64() // the model has no negative decimals
		}
		return formatNumber(float64(unscaled) / math.Pow10(int(logical.Scale)))
	}
	return v.String()
}
