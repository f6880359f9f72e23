package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestViewIsReadFromItsURL(t *testing.T) {
	const entry = `<viewentry position="1" unid="A"><entrydata columnnumber="0" name="id"><number>1</number></entrydata></viewentry>`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := ""
		if start := r.URL.Query().Get("Start"); start == "" || start == "1" {
			page = entry
		}
		_, _ = io.WriteString(w, `<viewentries toplevelentries="1">`+page+`</viewentries>`)
	}))
	defer server.Close()

	var stdout, stderr strings.Builder
	args := []string{"snapshot", server.URL + "/people.nsf/all?ReadViewEntries", "-k", "id", "--state", filepath.Join(t.TempDir(), "state")}
	if code := run(t.Context(), args, nil, &stdout, &stderr); code != exitDone || !strings.HasPrefix(stdout.String(), "recorded 1 key ") {
		t.Fatalf("exit code %d: %s%s", code, &stdout, &stderr)
	}
}
