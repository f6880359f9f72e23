package suggest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/suggest"
)

// sourceOf returns a table whose names and cells are between bars.
func sourceOf(t *testing.T, header string, lines ...string) engine.Source {
	t.Helper()
	path := filepath.Join(t.TempDir(), "dump.csv")
	if err := os.WriteFile(path, []byte(header+"\n"+strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	src, err := ingest.Open(t.Context(), path, ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(src.Release)
	return src
}

func TestKeys(t *testing.T) {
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
		found, err := suggest.Keys(t.Context(), sourceOf(t, c.header, strings.Split(c.rows, ";")...))
		var flags []string
		for _, s := range found {
			flags = append(flags, s.Flag())
		}
		if got := strings.Join(flags, "; "); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.header, got, err, c.want)
		}
	}
}
