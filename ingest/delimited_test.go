package ingest_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"

	"github.com/keydiff/keydiff/ingest"
)

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = "k,v / p,1"
	long := strings.Repeat("n", 200_000)
	checkAll(t, []example{
		{"plain", "k,v\np,1\n", none, clean},
		{"semicolons", "k;v\np;1", key, clean},
		{"tabs", "k\tv\r\np\t1\r\n", none, clean},
		{"bars and CR", "k|v\rp|1\r", key, clean},
		{"byte-order mark", "\uFEFF\"k\",\"v\"\np,1\n", key, clean},
		{"UTF-16", "\xff\xfek\x00\t\x00v\x00\n\x00p\x00\t\x001\x00", key, clean},
		{"UTF-16 with a replacement character", "\xfe\xff\x00k\x00\n\xff\xfd", key, "k / \uFFFD"},
		{"UTF-16 cut inside a character", "\xfe\xff\x00k\x00\n\x00p\x00", key, "!line 2"},
		{"blank lines", "\n \n,\nk,v\n\np,1\n  \n\x1a", key, clean},
		{"titles", "\"Monthly\" export\nsep=;\nAs of;\n\nK; V\np;1\n", key, `K," V" / p,1`},
		{"titles with no key given", "Export,,\nBy,me\na,b,c,d\n1,2,3,4\n", none, "a,b,c,d / 1,2,3,4"},
		{"a title that names the key", "k\nk,v\np,1\n", key, clean},
		{"twenty titles", strings.Repeat("title\n", 20) + "k,v\np,1\n", key, clean},
		{"a title as full as the header", "a,b\nk,v\np,1\n", key, "!line 2 names the key"},
		{"commas in a semicolon header", "k;a, b, c\np;1, 2, 3\n", key, `k,"a, b, c" / p,"1, 2, 3"`},
		{"one column", "k\na;b\nk\n", key, "k / a;b / k"},
		{"only a header", "k,v", key, "k,v"},
		{"a long header", "title\nk," + long + "\np,1\n", key, "k," + long + " / p,1"},
		{"empty unnamed columns", ",k,,v,,\n,p,,1,,\n", key, clean},
		{"an unnamed index", ",k\n0,p\n", key, "1,k / 0,p"},
		{"a late value with no name", "k,v,\n" + strings.Repeat("p,1,\n", 99_999) + "q,2,x\n", key, "!line 100001: column 3 has a value but no name"},
		{"a given delimiter", "k:v\np:1\n", ingest.Options{Delimiter: ":"}, clean},
		{"no header", "\np;1,5\nq;2\n", ingest.Options{NoHeader: true}, `1,2 / p,"1,5" / q,2`},
		{"no header and two delimiters", "p;1,5\nq;2,5\n", ingest.Options{NoHeader: true}, "!--delimiter"},
		{"an encoding", "k,v\np,caf\xe9\x80\n", ingest.Options{Encoding: "windows-1252"}, "k,v / p,café€"},
		{"a mark outranks the encoding", "\uFEFFk,v\np,é\n", ingest.Options{Encoding: "latin1"}, "k,v / p,é"},
		{"bytes outside the encoding", "k,v\np,\x81\x20\n", ingest.Options{Encoding: "shift_jis"}, "!line 2"},
		{"no encoding", "title\nk,v\np,caf\xe9\n", key, "!line 3: the text is not UTF-8; name its encoding with --encoding"},
		{"no encoding in the header", "k,caf\xe9\n", key, "!line 1: the text is not UTF-8"},
		{"UTF-16 with no mark", "k\x00,\x00v\x00\n\x00p\x00,\x001\x00\n\x00", key, "!utf-16le"},
		{"nothing", "\n", key, "!empty"},
		{"a repeated name", "k,size,size\n", key, `!line 1: the column name "size" is repeated`},
		{"a short row", "title\r\n\r\nk,v\r\np,1\r\nq\r\n", key, "!line 5: 1 cell, but the header has 2"},
		{"an open quote in the header", "k,\"v\np,1\n", key, "!line 1: a quote"},
		{"a second header", "k,v\np,1\nk,v\n", key, "!line 3: the header comes again"},
		{"xz", "\xfd7zXZ\x00\x00", key, "!cut off"},
	})
}

func TestEscapedText(t *testing.T) {
	checkAll(t, []example{
		{"COPY", "k\tv\np\t\\N\nq\t\nr\t\"a\\tb\\\\N\n\\.\n", ingest.Options{Format: "pgcopy"}, `k,v / p,NULL / q,"" / r,"\"a\tb\\N"`},
		{"COPY with no header", "p\ta,b\n", ingest.Options{Format: "pgcopy", NoHeader: true}, `1,2 / p,"a,b"`},
		{"COPY that starts with NULLs", "\\N\t\np\ta\n", ingest.Options{Format: "pgcopy", NoHeader: true}, `1,2 / NULL,"" / p,a`},
		{"OUTFILE", "o\t\\N\np\ta\\\nb\\\t\\0\r\n", ingest.Options{Format: "mysql", NoHeader: true}, `1,2 / o,NULL / p,"a\nb\t\x00\r"`},
		{"OUTFILE, enclosed", "\"k\",\"v\"\r\n1,\"a,\\\"\"\r\n2,\\N\r\n", ingest.Options{Format: "mysql"}, `k,v / 1,"a,\"" / 2,NULL`},
	})
}

func TestSpools(t *testing.T) {
	const (
		page    = "\n        ID NAME         CITY\n---------- ------------ ------\n"
		sqlplus = "SQL> select * from people;\n" + page + "         1 Zoë Smith    Bern\n\t 2\t\tOslo\n" + page + "         3 Cy\n\n3 rows selected.\n\nSQL> spool off\n"
		colsep  = "        ID,NAME\n----------,------\n         1,a, b  \n         2,\n"
		sqlcmd  = "id,name\r\n--,----\r\n1,NULL\r\n2,\r\n\r\n(2 rows affected)\r\n"
		markup  = "\n\"ID\",\"NAME\"\n1,\" a\nb\"\n2,\n\n2 rows selected.\n"
	)
	key := []string{"id"}
	plus, cmd, plain := ingest.Options{Key: key, Format: "sqlplus"}, ingest.Options{Key: key, Format: "sqlcmd"}, ingest.Options{Key: key}
	checkAll(t, []example{
		{"pages", sqlplus, plus, `ID,NAME,CITY / 1,"Zoë Smith",Bern / 2,NULL,Oslo / 3,Cy,NULL`},
		{"COLSEP", colsep, plus, `ID,NAME / 1,"a, b" / 2,NULL`},
		{"MARKUP CSV", markup, plus, `ID,NAME / 1," a\nb" / 2,NULL`},
		{"sqlcmd -W", sqlcmd, cmd, `id,name / 1,NULL / 2,""`},
		{"sqlcmd -h-1", "   1|a   \n\n(1 rows affected)\n", ingest.Options{Format: "sqlcmd", NoHeader: true}, "1,2 / 1,a"},
		{"a line that does not fit", page + "a line break inside a cell\n", plus, "!line 4: the line does not fit"},
		{"wrapped", "ID\n----\nNAME\n------\n", plus, "!LINESIZE"},
		{"pages with no format", sqlplus, plain, "!line 4: a line of dashes"},
		{"COLSEP with no format", colsep, plain, "!--format sqlplus"},
		{"sqlcmd with no format", sqlcmd, plain, "!--format sqlcmd"},
		{"a footer with no format", markup, plain, "!line 7: 1 cell, but the header has 2; this is the row count that ends a spool; pass --format sqlplus"},
		{"a footer under one column", "ID\n1\n\n1 row selected.\n", plain, "!--format sqlplus"},
		{"dashes for missing values", "id,name\n-,-\n", plain, "id,name / -,-"},
		{"dashes as data", "id,v\n--,-\n", ingest.Options{Format: "csv"}, "id,v / --,-"},
	})
}

func TestCSVSpectrum(t *testing.T) {
	dir := os.Getenv("KEYDIFF_TESTDATA")
	files, _ := filepath.Glob(filepath.Join(dir, "csv-spectrum", "csvs", "*.csv"))
	if len(files) == 0 {
		t.Skip("KEYDIFF_TESTDATA does not hold csv-spectrum")
	}
	for _, file := range files {
		var got, want []map[string]string
		expected, err := os.ReadFile(filepath.Join(dir, "csv-spectrum", "json", strings.TrimSuffix(filepath.Base(file), "csv")+"json"))
		if err != nil || json.Unmarshal(expected, &want) != nil {
			t.Fatalf("%s has no answer: %v", file, err)
		}
		src, err := ingest.Open(t.Context(), file, ingest.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for src.Next() {
			batch := src.RecordBatch()
			for i := range int(batch.NumRows()) {
				cells := map[string]string{}
				for c, column := range batch.Columns() {
					cells[batch.ColumnName(c)] = column.(*array.String).Value(i)
				}
				got = append(got, cells)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || src.Err() != nil {
			t.Errorf("%s: %v\n%s", file, src.Err(), diff)
		}
		src.Release()
	}
}
