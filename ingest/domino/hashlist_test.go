package domino_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/ingest/domino"
)

// documents is a target that keeps a mock's view of keys and digests.
type documents struct {
	view    *mock
	digests map[string]string
}

func (d *documents) Open(context.Context, engine.Layout) (engine.TargetInfo, error) {
	return engine.TargetInfo{ID: "documents"}, nil
}

func (d *documents) Write(_ context.Context, b *engine.Batch) ([]engine.Rejection, error) {
	for op, r := range b.Rows() {
		cells := r.Cells(nil)
		if d.digests[string(cells[0])] = string(cells[2]); op == engine.Deleted {
			delete(d.digests, string(cells[0]))
		}
	}
	return nil, nil
}

func (d *documents) Commit(context.Context) error {
	d.view.entries = nil
	for i, id := range slices.Sorted(maps.Keys(d.digests)) {
		d.view.entries = append(d.view.entries, mockEntry{strconv.Itoa(i + 1), id, fmt.Sprintf(
			`<entrydata columnnumber="0" name="Digest"><text>%s</text></entrydata><entrydata columnnumber="1" name="ID"><text>%s</text></entrydata>`,
			d.digests[id], id)})
	}
	return nil
}

func TestAViewIsItsOwnHashList(t *testing.T) {
	target := &documents{view: &mock{limit: 2}, digests: map[string]string{}}
	url := target.view.start(t)
	sync := func(dump string, first bool) (string, error) {
		list, err := engine.Open("", engine.Options{Key: []string{"id"}})
		if err != nil {
			t.Fatal(err)
		}
		defer list.Close()
		src, err := ingest.Open(t.Context(), "-", ingest.Options{Stdin: strings.NewReader("id,v\n" + strings.ReplaceAll(dump, " ", "\n"))})
		if err != nil {
			t.Fatal(err)
		}
		defer src.Release()
		s, err := list.Sync(t.Context(), src, &domino.HashList{View: url, Column: "digest", Init: first, Next: target})
		return fmt.Sprint(s.Added, s.Changed, s.Deleted, s.Unchanged), err
	}
	if _, err := sync("1,a", false); !errors.As(err, new(*engine.GuardError)) {
		t.Fatalf("an empty view gave %v", err)
	}
	for i, step := range [][2]string{
		{"1,a 2,b 2,c 3,d 4,e", "4 0 0 0"},
		{"2,c 1,a 2,b 3,d 4,e", "0 0 0 4"},
		{"1,a 2,b 2,x 4,e 5,f", "1 1 1 2"},
		{"1,a 2,b 2,x 4,e 5,f", "0 0 0 4"},
	} {
		if got, err := sync(step[0], i == 0); got != step[1] || err != nil {
			t.Fatalf("run %d: got %s, %v; want %s", i, got, err, step[1])
		}
	}
}
