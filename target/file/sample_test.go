package file

import (
	"os"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

// textLayout has the last column as its key.
func textLayout(columns ...string) engine.Layout {
	var fields []arrow.Field
	for _, name := range columns {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	return engine.Layout{Schema: arrow.NewSchema(fields, nil), Key: []int{len(columns) - 1}}
}

func sample() *engine.Batch {
	return &engine.Batch{Layout: textLayout("a;b", "id"), Changes: []engine.Change{
		{Op: engine.Deleted, Key: row.Of("9")},
		{Op: engine.Changed, Key: row.Of("007"), Rows: []engine.Row{row.Of("", "007"), row.Append(row.AppendNull(nil), "007")}},
		{Op: engine.Added, Key: row.Of("x,y"), Rows: []engine.Row{row.Of("say \"é\"\r\n", "x,y")}},
	}}
}

const sampleCSV = "_op,\"a;b\",id\ndeleted,,9\nchanged,\"\",007\nchanged,,007\nadded,\"say \"\"é\"\"\r\n\",\"x,y\"\n"

// stage opens a target and writes batch to it, one key at a time.
func stage(t *testing.T, path string, o Options, batch *engine.Batch) (*Target, error) {
	t.Helper()
	target, err := New(path, o)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { target.Close() })
	_, err = target.Open(t.Context(), batch.Layout)
	for i := 0; err == nil && i < len(batch.Changes); i++ {
		_, err = target.Write(t.Context(), &engine.Batch{Layout: batch.Layout, Changes: batch.Changes[i : i+1]})
	}
	return target, err
}

// written returns the path of a committed file.
func written(t *testing.T, path string, o Options, batch *engine.Batch) string {
	t.Helper()
	target, err := stage(t, path, o, batch)
	must(t, err)
	must(t, target.Commit(t.Context()))
	return target.Path()
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func wantEntries(t *testing.T, dir string, want int) {
	t.Helper()
	if got, err := os.ReadDir(dir); err != nil || len(got) != want {
		t.Fatalf("the folder holds %v (%v), want %d entries", got, err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
