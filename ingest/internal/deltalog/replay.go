package deltalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/keydiff/keydiff/ingest/internal/parquetscan"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

var (
	commitName = regexp.MustCompile(`^(\d{20})\.json$`)
	// A checkpoint is one file, or parts that each give their number and their count.
	checkpointName = regexp.MustCompile(`^(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet$`)

	errSidecars = errors.New("it has V2 checkpoints, which keydiff does not read; export the table to Parquet")
)

// replay passes apply the actions of the latest whole checkpoint, and then those of each
// later commit.
func replay(ctx context.Context, dir string, apply func([]action) error) error {
	checkpoint, commits, err := list(dir)
	if err != nil {
		return err
	}
	for i, name := range append(checkpoint, commits...) {
		read := readCommit
		if i < len(checkpoint) {
			read = readCheckpoint
		}
		f, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		actions, err := read(ctx, f)
		if err := errors.Join(err, f.Close(), apply(actions), ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// list returns the files that make up the latest version.
func list(dir string) (checkpoint, commits []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	next, parts := int64(0), map[string][]string{}
	for _, e := range entries {
		if name := checkpointName.FindStringSubmatch(e.Name()); name != nil {
			id := name[1] + name[2]
			parts[id] = append(parts[id], e.Name())
			if count, _ := strconv.Atoi(name[2]); len(parts[id]) >= count {
				checkpoint, next = parts[id], versionOf(name)+1
			}
		}
	}
	for _, e := range entries {
		name := commitName.FindStringSubmatch(e.Name())
		switch {
		case name == nil || versionOf(name) < next:
		case versionOf(name) > next:
			return nil, nil, fmt.Errorf("it lacks version %d, and has no classic checkpoint that covers it", next)
		default:
			commits, next = append(commits, e.Name()), next+1
		}
	}
	return checkpoint, commits, nil
}

func versionOf(name []string) int64 {
	version, _ := strconv.ParseInt(name[1], 10, 64) // one that is too large shows as a gap
	return version
}

func readCommit(_ context.Context, f *os.File) (actions []action, err error) {
	for d := json.NewDecoder(f); d.More(); {
		var a action
		if err := d.Decode(&a); err != nil {
			return nil, fmt.Errorf("the commit is damaged: %v", err) //nolint:errorlint // its end is not the dump's
		}
		actions = append(actions, a)
	}
	if actions == nil {
		return nil, errors.New("the commit is empty")
	}
	return actions, nil
}

// readCheckpoint reads each row as the JSON that a commit would have for it.
func readCheckpoint(ctx context.Context, f *os.File) (actions []action, err error) {
	src, err := parquetscan.Open(f.Name(), f)
	if err != nil {
		return nil, err
	}
	encoder := row.NewJSONEncoder(src.Schema())
	var line []byte
	err = feed.Walk(ctx, src, func(b *feed.Block) error {
		for i := range b.Len() {
			var a struct {
				action
				Sidecar *struct{} `json:"sidecar"`
			}
			line = encoder.AppendObject(line[:0], b.Row(i))
			if err := json.Unmarshal(line, &a); err != nil {
				return err
			}
			if a.Sidecar != nil {
				return errSidecars
			}
			a.Remove = nil // it only tells a vacuum what may go
			actions = append(actions, a.action)
		}
		return nil
	})
	return actions, err
}
