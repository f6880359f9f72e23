package file

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/xuri/excelize/v2"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/row"
)

func TestTextFormats(t *testing.T) {
	for name, want := range map[string]string{
		"c.CSV":   sampleCSV,
		"c.1.tsv": "_op\t\"a;b\"\tid\ndeleted\t\t9\nchanged\t\"\"\t007\nchanged\t\t007\nadded\t\"say \"\"é\"\"\r\n\"\tx,y\n",
		"c.jsonl": `{"_op":"deleted","a;b":null,"id":"9"}
{"_op":"changed","a;b":"","id":"007"}
{"_op":"changed","a;b":null,"id":"007"}
{"_op":"added","a;b":"say \"é\"\r\n","id":"x,y"}
`,
	} {
		wantText(t, written(t, filepath.Join(t.TempDir(), name), Options{}, sample()), want)
	}
}

func TestKeysOnlyHasOneRowForEachKey(t *testing.T) {
	path := written(t, filepath.Join(t.TempDir(), "c.csv"), Options{KeysOnly: true}, sample())
	wantText(t, path, "_op,id\ndeleted,9\nchanged,007\nadded,\"x,y\"\n")
}

func TestCompressedFilesHoldEveryBuffer(t *testing.T) {
	long := strings.Repeat("0123456789", bufferSize/3)
	batch := sample()
	batch.Changes = append(batch.Changes, engine.Change{Op: engine.Added, Rows: []engine.Row{row.Of(long, "z")}})
	for name, open := range map[string]func(io.Reader) (io.Reader, error){
		"c.csv.gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"c.csv.zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r) },
	} {
		packed, err := os.ReadFile(written(t, filepath.Join(t.TempDir(), name), Options{}, batch))
		must(t, err)
		r, err := open(bytes.NewReader(packed))
		must(t, err)
		if got, err := io.ReadAll(r); err != nil || string(got) != sampleCSV+"added,"+long+",z\n" {
			t.Errorf("%s: %d other bytes, %v", name, len(got), err)
		}
	}
}

func TestUnknownFormatsAreRefused(t *testing.T) {
	for _, path := range []string{"", "changes", "c.json", "c.gz", "c.xlsx.gz", "c.csv.bz2"} {
		if _, err := New(path, Options{}); err == nil || !strings.Contains(err.Error(), formatNames) {
			t.Errorf("%q: %v", path, err)
		}
	}
}

func TestSheetCellsStayText(t *testing.T) {
	cells := []string{"=1+1", "007", "1e5", "2024-01-02", " a\r\nb\t", "<&>]]>", "\x00\x1b\uffff", "_x0041_", "_x0041\x01", strings.Repeat("é", cellLength)}
	batch := &engine.Batch{Layout: textLayout("=name", "id")}
	for _, cell := range cells {
		batch.Changes = append(batch.Changes, engine.Change{Op: engine.Added, Rows: []engine.Row{row.Append(row.AppendNull(nil), cell)}})
	}
	book, err := excelize.OpenFile(written(t, filepath.Join(t.TempDir(), "c.xlsx"), Options{}, batch))
	must(t, err)
	defer book.Close()
	rows, err := book.GetRows("changes")
	must(t, err)
	if len(rows) != 1+len(cells) || strings.Join(rows[0], ",") != "_op,=name,id" {
		t.Fatalf("%d rows under %q", len(rows), rows[0])
	}
	for i, cell := range cells {
		name, _ := excelize.CoordinatesToCellName(3, i+2)
		kind, err := book.GetCellType("changes", name)
		if got := strings.Join(rows[i+1], ","); err != nil || kind != excelize.CellTypeInlineString || got != "added,,"+cell {
			t.Errorf("%.40q came back as %.40q, of type %v (%v)", cell, got, kind, err)
		}
	}
}

func TestSheetLimitsAreRefused(t *testing.T) {
	dir := t.TempDir()
	long := sample()
	long.Changes[2].Rows[0] = row.Of(strings.Repeat("😀", cellLength/2+1), "k")
	wide := &engine.Batch{Layout: textLayout(make([]string, sheetColumns)...), Changes: sample().Changes}
	for want, batch := range map[string]*engine.Batch{`key k: column "a;b" has more than the 32,767`: long, "16383 columns": wide} {
		if _, err := stage(t, filepath.Join(dir, "c.xlsx"), Options{}, batch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	wantEntries(t, dir, 0)

	w, err := newSheetWriter(io.Discard, sample().Layout)
	must(t, err)
	w.(*sheetWriter).rows = sheetRows - 4
	must(t, w.write(sample()))
	if err := w.write(sample()); err == nil || !strings.Contains(err.Error(), "1,048,575 rows") {
		t.Errorf("a row past the last gave %v", err)
	}
	if got := columnLetters(sheetColumns - 1); got != "XFD" {
		t.Errorf("the last column is %s", got)
	}
}
