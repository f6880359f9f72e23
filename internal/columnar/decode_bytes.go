package columnar

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/value"
)

// pack returns numbers as a buffer of integers of so many bytes.
func pack(numbers []int, size int) []byte {
	raw := make([]byte, size*len(numbers))
	for i, n := range numbers {
		putInt(raw[i*size:][:size], int64(n))
	}
	return raw
}

func decodeBytes(t arrow.BinaryDataType, cells [][]byte) (arrow.ArrayData, error) {
	size, isText := 0, t.IsUtf8()
	for _, cell := range cells {
		size += len(cell)
	}
	raw, ends := make([]byte, 0, size), make([]int, len(cells)+1)
	err := eachForm(t, cells, func(i int, form []byte) (ok bool) {
		ok = isText
		if ok {
			raw = append(raw, form...)
		} else {
			raw, ok = value.ParseBinary(raw, form)
		}
		ends[i+1] = len(raw)
		return ok
	})
	for i := range cells {
		ends[i+1] = max(ends[i+1], ends[i])
	}
	if _, ok := t.(arrow.BinaryViewDataType); !ok {
		return newData(t, cells, nil, pack(ends, t.Layout().Buffers[1].ByteWidth), raw), err
	}
	views := make([]arrow.ViewHeader, len(cells))
	for i := range views {
		views[i].SetBytes(raw[ends[i]:ends[i+1]])
		if !views[i].IsInline() {
			views[i].SetIndexOffset(0, int32(ends[i]))
		}
	}
	return newData(t, cells, nil, arrow.GetBytes(views), raw), err
}
