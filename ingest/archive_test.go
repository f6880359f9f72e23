package ingest_test

import (
	"archive/zip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/testing/pack"
)

func TestAFragmentPicksMembers(t *testing.T) {
	files := []string{
		"a.csv", "k\n1\n", "b#1.csv", "k\n2\n", "./parts/x=1/c.csv.gz", pack.Gzip("k\n3\n"), "parts/x=2/d.csv", "k\n4\n", "parts/_SUCCESS", "",
		"reply.json", `{"rows":[{"k":5}]}`, "book.xlsx", workbook(t, [][]any{{"k"}, {6}}, [][]any{{"k"}, {7}}), "inner.zip", pack.Zip("a.csv", "k\n1\n"),
	}
	for name, content := range map[string]string{"zip": pack.Zip(files...), "tar": pack.Tar(files...), "tar.xz": pack.XZ(pack.Tar(files...))} {
		path := filepath.Join(write(t, "feed."+name, content), "feed."+name)
		for fragment, want := range map[string]string{
			"":                 "!name one, as in " + path + "#a.csv",
			"#a.csv":           "k / 1",
			"#b#1.csv":         "k / 2",
			"#*.csv":           "k / 1 / 2",
			"#parts":           "k,x / 3,1 / 4,2",
			"#**/[cd].*":       "k,x / 3,1 / 4,2",
			"#reply.json#rows": "k / 5",
			"#book.xlsx#B":     "k / 7",
			"#inner.zip":       "!inside an archive",
			"#nope":            `!no member is named "nope"; the members are`,
			"#a.csv#x":         "!#x picks nothing",
		} {
			t.Run(name+fragment, func(t *testing.T) { check(t, path+fragment, key, want) })
		}
	}
	dir := write(t, "a.zip", pack.Zip("p.csv", "k\n1\n"), "b.zip", pack.Zip("p.csv", "k\n2\n"), "b.zip#p.csv", "k\n3\n")
	check(t, filepath.Join(dir, "*.zip"), key, "k / 1 / 2")
	check(t, filepath.Join(dir, "?.zip#*.csv"), key, "k / 3")
	check(t, filepath.Join(dir, "?.zip#p*v*x"), key, "!no member")
	check(t, filepath.Join(dir, "b.zip#p.csv"), key, "k / 3")
}

func TestArchives(t *testing.T) {
	const dump = "k,v\n1,a\n"
	zipped, tarred := pack.Zip("__MACOSX/._a", "x", "a.csv", dump), pack.Tar("a.csv", dump)
	checkAll(t, []example{
		{"a zip of one file", zipped, key, "k,v / 1,a"},
		{"a tar of one file", tarred, key, "k,v / 1,a"},
		{"xz", pack.XZ(dump), key, "k,v / 1,a"},
		{"a zip that is cut off", zipped[:len(zipped)-9], key, "!cut off"},
		{"a zip with another checksum", strings.Replace(zipped, "1,a", "1,b", 1), key, "!damaged"},
		{"a tar cut after a member", tarred[:1024], key, "!cut off"},
		{"a tar cut inside a member", tarred[:515], key, "!cut off"},
		{"two tars joined", tarred + tarred, key, "!more data follows"},
		{"xz that is cut off", pack.XZ(dump)[:50], key, "!cut off"},
		{"no member", pack.Zip(), key, "!holds no files"},
		{"OpenDocument", pack.Zip("mimetype", "", "content.xml", ""), key, "!OpenDocument"},
	})
	check(t, filepath.Join(write(t, "a", pack.Tar("b", dump, "b", dump)), "a#b"), key, "!twice")
}

func TestAnArchivePastALimitIsRefused(t *testing.T) {
	listing := func(members int, size uint64) string {
		var out strings.Builder
		w := zip.NewWriter(&out)
		for i := range members {
			if _, err := w.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i), UncompressedSize64: size}); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	check(t, "-", ingest.Options{Stdin: strings.NewReader(listing(100_001, 0))}, "!limit of 100000 members")
	check(t, "-", ingest.Options{Stdin: strings.NewReader(listing(3, 1<<30))}, "!limit of 1100 times its size")
}

func TestOtherFormatsAreNamed(t *testing.T) {
	checkAll(t, []example{
		{"Avro", "Obj\x01\x04", key, "!an Avro file"},
		{"ORC", "ORC\x0a\x00", key, "!an ORC file"},
		{"a header that starts like ORC", "ORCID,k\n1,2\n", key, "ORCID,k / 1,2"},
		{"7z", "7z\xbc\xaf\x27\x1c\x00", key, "!a 7z archive"},
		{"a web page", "\n<!DOCTYPE html>\n<p>no\n", none, "!a web page"},
		{"a SQL script", "--\n-- PostgreSQL database dump\n--\n", none, "!a SQL script"},
	})
}

func TestGlobsSpanFolders(t *testing.T) {
	dir := write(t, "a.csv", "k\n1\n", "x/b.csv", "k\n2\n", "x/{y}/c.csv", "k\n3\n", "x/.old/d.csv", "k\n4\n", "_own/e.csv", "k\n5\n")
	for pattern, want := range map[string]string{"**/*.csv": "k / 1 / 2 / 3", "x/**": "k / 2 / 3", "x/{y}/*": "k / 3", "_own/*": "k / 5"} {
		check(t, filepath.Join(dir, pattern), key, want)
	}
}
