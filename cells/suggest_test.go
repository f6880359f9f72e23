package cells_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/cells"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/row"
)

// sourceOf returns a table whose rows are as parse reads them.
func sourceOf(tb testing.TB, header string, lines ...string) engine.Source {
	tb.Helper()
	var rows []row.Row
	for _, line := range lines {
		rows = append(rows, parse(line))
	}
	batch, err := columnar.Decode(schemaOf(header), slices.Values(rows))
	if err != nil {
		tb.Fatal(err)
	}
	defer batch.Release()
	src := columnar.FromBatches(batch.Schema(), []arrow.RecordBatch{batch})
	tb.Cleanup(src.Release)
	return src
}

func TestSuggestKeys(t *testing.T) {
	var long []string
	for i := range 60_000 {
		long = append(long, fmt.Sprint(i%7, "|", i))
	}
	for _, c := range []struct{ header, rows, want string }{
		{"price|customerId|valid", "1|7|a;2|8|b", "-k customerId; -k price; -k valid"},
		{"email|city", "a|x;b|x;|", "-k email"},
		{"order_id|line|price", "1|1|5;1|2|6;2|1|7", "-k order_id; -k order_id,line; -k price"},
		{"the day|shop|open", "1|a|y;1|b|y;2|a|y", "-k 'the day,shop'"},
		{"a|b", "1|1;1|1", ""},
		{"group|n", strings.Join(long, ";"), "-k n"},
	} {
		found, err := cells.SuggestKeys(t.Context(), sourceOf(t, c.header, strings.Split(c.rows, ";")...))
		var flags []string
		for _, s := range found {
			flags = append(flags, s.Flag())
		}
		if got := strings.Join(flags, "; "); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.header, got, err, c.want)
		}
	}
}
