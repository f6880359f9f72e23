package domino_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// mock serves a view in the documented format, at most limit entries a page.
type mock struct {
	entries []mockEntry
	limit   int
	// before runs ahead of each page, and reports whether it has answered.
	before func(page int, w http.ResponseWriter, r *http.Request) bool
	pages  int
}

type mockEntry struct{ position, unid, cells string }

func flat(unids ...string) []mockEntry {
	entries := make([]mockEntry, len(unids))
	for i, unid := range unids {
		entries[i] = mockEntry{strconv.Itoa(i + 1), unid, `<entrydata columnnumber="0" name="id"><text>` + unid + `</text></entrydata>`}
	}
	return entries
}

func (m *mock) start(t *testing.T) string {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return server.URL + "/hr.nsf/people"
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.pages++
	if m.before != nil && m.before(m.pages, w, r) {
		return
	}
	if !strings.HasPrefix(r.URL.RawQuery, "ReadViewEntries&") {
		http.NotFound(w, r)
		return
	}
	total := 0
	for _, e := range m.entries {
		if !strings.Contains(e.position, ".") {
			total++
		}
	}
	w.Header().Set("Content-Type", "text/xml")
	fmt.Fprintf(w, `<?xml version="1.0" encoding="UTF-8"?><viewentries toplevelentries="%d">`, total)
	if at := slices.IndexFunc(m.entries, func(e mockEntry) bool { return e.position == r.FormValue("Start") }); at >= 0 {
		for _, e := range m.entries[at:min(at+m.limit, len(m.entries))] {
			fmt.Fprintf(w, `<viewentry position="%s" unid="%s">%s</viewentry>`, e.position, e.unid, e.cells)
		}
	}
	fmt.Fprint(w, "</viewentries>")
}
