package row_test

import (
	"testing"

	"github.com/keydiff/keydiff/internal/multi"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

func TestEveryKindHasAConstant(t *testing.T) {
	kinds := []row.Kind{
		row.KindText, row.KindInt, row.KindDecimal, row.KindFloat, row.KindBool, row.KindDate, row.KindTimestamp,
		row.KindTimestampTZ, row.KindTime, row.KindDuration, row.KindInterval, row.KindBinary, row.KindUUID, row.KindJSON,
	}
	for k := range value.JSON + 1 {
		if got, collapsed := row.KindOf(value.Field("a", k)); got != kinds[k] || collapsed {
			t.Errorf("%v: got %s, %t", k, got, collapsed)
		}
		if got, collapsed := row.KindOf(multi.Field("a", k)); got != kinds[k] || !collapsed {
			t.Errorf("collapsed %v: got %s, %t", k, got, collapsed)
		}
	}
}
