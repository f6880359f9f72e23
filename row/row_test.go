package row_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keydiff/keydiff/row"
)

func TestEncodingIsFrozenAndRoundTrips(t *testing.T) {
	cells := [][]byte{[]byte("a,\x1f"), nil, {}, []byte("é")}
	var r row.Row
	for _, c := range cells {
		r = row.AppendCell(r, c)
	}
	if want := "a,\x1f\xff\xff\xfe\xffé\xff"; string(r) != want {
		t.Errorf("got %q, want %q", []byte(r), want)
	}
	if diff := cmp.Diff(cells, r.Cells(nil)); diff != "" {
		t.Error(diff)
	}
	if got, want := r.String(), `"a,\x1f",NULL,"",é`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
