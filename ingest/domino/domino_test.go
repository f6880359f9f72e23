package domino_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest/domino"
	"github.com/keydiff/keydiff/internal/names"
)

// read returns the header and the rows, a line each.
func read(t *testing.T, spec string, o domino.Options) (string, error) {
	src, err := domino.Open(t.Context(), spec, o)
	if err != nil {
		return "", err
	}
	defer src.Release()
	lines := []string{strings.Join(names.Of(src.Schema()), "|")}
	for src.Next() {
		batch := src.RecordBatch()
		for i := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				cells = append(cells, column.ValueStr(i))
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return strings.Join(lines, "\n"), src.Err()
}

func saved(t *testing.T, xml string) string {
	path := filepath.Join(t.TempDir(), "view.xml")
	if err := os.WriteFile(path, []byte(xml), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSavedView(t *testing.T) {
	const want = `@unid|unit|id|skills|pay|seen|note
A1|Sales\North|007|(null)|300|2024-08-14T17:00:00.25Z|(null)
B2|Sales\North|8|["R&D","\"C\""]|(null)|["2024-01-01","09:30:00","2024-01-01T00:00:00Z"]|(null)
C3|(null)|9|Gö|(null)|(null)|(null)`
	got, err := read(t, "testdata/people.xml", domino.Options{Key: []string{"@unid"}, Columns: []string{"ID", "note"}})
	if got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSavedPagesAndEncodings(t *testing.T) {
	page := func(entries string) string {
		return `<?xml version="1.0" encoding="ISO-8859-1"?><viewentries toplevelentries="2">` + entries + `</viewentries>`
	}
	const one, two = `<viewentry position="1" unid="A"><entrydata name="id"><text>` + "\xe9" + `</text></entrydata></viewentry>`,
		`<viewentry position="2" unid="B"><entrydata name="id"><text>b</text></entrydata></viewentry>`
	for xml, want := range map[string]string{
		page(one + two):                "id\né\nb",
		"\xef\xbb\xbf" + page(one+two): "id\né\nb",
		page(one) + "\r\n" + page(two): "id\né\nb",
		page(one) + page(one+two):      "id\né\nb",
		page(one):                      "1 of the view's 2 entries",
		page(two) + page(one):          "entry 1 follows entry 2",
		page(one + two)[:170]:          "cut off",
		"":                             "not the XML of a Domino view",
		`{"viewentry":[]}`:             "not the XML of a Domino view",
		page(one + `<viewentry position="2" children="2"/><viewentry position="2.1" unid="B"/>`): "1 of the 2 entries under 2",
		page(one + `<viewentry position="2" unid="B" siblings="3"/>`):                            "2 of the 3 entries",
		page(one + strings.Replace(two, "unid", `conflict="true" unid`, 1) + `<viewentry unid="C"><entrydata name="id"><text>c<break/>d<nonxmlchar value="x0001"/></text></entrydata></viewentry>`): "id\né\nc\nd\x01",
		"<rows/>":                                  "the element <rows>",
		"<viewentries/>":                           "no documents",
		"<!DOCTYPE html><html><form>":              "login form",
		page(one + `<viewentry children="4"/>`):    "entries under 2 are missing",
		page(one + `<viewentry position="2.x" />`): "not a position",
	} {
		got, err := read(t, saved(t, xml), domino.Options{})
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want %q", xml, got, err, want)
		}
	}
}

func TestAnyPageSizeGivesTheWholeView(t *testing.T) {
	unids := strings.Fields("a b c d e f g")
	grouped := flat(unids...)
	for i := range grouped {
		grouped[i].position = fmt.Sprint("1.", i+1)
	}
	for _, entries := range [][]mockEntry{flat(unids...), append([]mockEntry{{position: "1"}}, grouped...)} {
		for limit := 2; limit <= 9; limit++ {
			m := &mock{entries: entries, limit: limit}
			got, err := read(t, m.start(t)+"?OpenView&Start=3&Count=2", domino.Options{})
			if want := "id\n" + strings.Join(unids, "\n"); got != want || err != nil {
				t.Errorf("%d a page: got %q, %v", limit, got, err)
			}
		}
	}
}

func TestAShiftingViewIsAnError(t *testing.T) {
	for name, after := range map[string]string{
		"insert behind": "x a b c d e f g", "delete behind": "b c d e f g", "move behind": "g a b c d e f",
		"swap across the seam": "g b c d e f a", "emptied": "",
	} {
		m := &mock{entries: flat(strings.Fields("a b c d e f g")...), limit: 3}
		m.before = func(page int, _ http.ResponseWriter, _ *http.Request) bool {
			if page == 2 {
				m.entries = flat(strings.Fields(after)...)
			}
			return false
		}
		if got, err := read(t, m.start(t), domino.Options{}); !errors.Is(err, domino.ErrShifted) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestFailuresOnAnyPageAreErrorsWithoutThePassword(t *testing.T) {
	elsewhere := new(mock)
	other := elsewhere.start(t)
	for want, fail := range map[string]http.HandlerFunc{
		"login form":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><form action=/names.nsf?Login>") },
		"refused the login": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"500":               func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"cut off":           func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `<viewentries toplevelentries="4">`) },
		"redirects":         func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) },
	} {
		for _, bad := range []int{1, 2} {
			m := &mock{entries: flat("a", "b", "c", "d"), limit: 3, before: func(page int, w http.ResponseWriter, r *http.Request) bool {
				if user, password, _ := r.BasicAuth(); user != "ann" || password != "hunter2" {
					t.Errorf("logged in as %q, %q", user, password)
				}
				if page == bad {
					fail(w, r)
				}
				return page == bad
			}}
			_, err := read(t, strings.Replace(m.start(t), "//", "//ann:hunter2@", 1)+"?ReadViewEntries&token=hunter2", domino.Options{})
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s on page %d: got %v", want, bad, err)
			}
		}
	}
	if elsewhere.pages > 0 {
		t.Error("a redirect was followed to another server")
	}
	_, err := read(t, strings.Replace(other, "//", "//ann:hunter2%zz@", 1), domino.Options{})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a bad URL gave %v", err)
	}
}

func TestOneCategoryIsCheckedByItsOwnCount(t *testing.T) {
	for siblings, want := range map[string]string{"1": "id\nA", "2": "1 of the 2 entries"} {
		m := &mock{before: func(_ int, w http.ResponseWriter, _ *http.Request) bool {
			fmt.Fprint(w, `<?xml version="1.0"?><viewentries toplevelentries="9"><viewentry position="1" unid="A" siblings="`+siblings+`">`+flat("A")[0].cells+`</viewentry></viewentries>`)
			return true
		}}
		if got, err := read(t, m.start(t)+"?RestrictToCategory=x", domino.Options{}); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
