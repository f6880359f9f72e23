// Package file delivers changes to a file, to a folder that gets a numbered
// file each run, or to a stream.
//
// The first column is engine.OpColumn, and the source's columns follow. An
// added or changed key has all its rows, and a deleted key has one row that is
// NULL outside the key. A file appears whole or not at all.
package file

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
)

// id is shared by all changes files, so that each night's may have a new name.
const id = "changes files"

var (
	errNotOpen          = errors.New("the target is not open")
	errNothingToReplace = errors.New("--overwrite has no effect unless the changes go to one file")
)

// Options configures a Target.
type Options struct {
	// KeysOnly writes one row for each key, with only the key columns.
	KeysOnly bool
	// Overwrite allows a file to be replaced. It is an error for a folder or a
	// stream, which replace nothing.
	Overwrite bool
	// Format is an extension without its first dot, such as "jsonl" or "csv.gz".
	// The default is a file's own, and "csv" for a folder or a stream.
	Format string
}

// Target is an atomic engine.Target. It serves one run at a time.
type Target struct {
	to       destination
	encoding encoding
	keysOnly bool

	// layout is that of the rows as they are written. Its Schema is nil outside
	// a run.
	layout engine.Layout
	keys   keyRows
	out    *output
	path   string
}

// destination is where the bytes of a run go.
type destination interface {
	fmt.Stringer
	// inspect refuses a destination that cannot be written, and changes nothing.
	// Given the list's memo, it returns the Contents and the Memo to keep.
	inspect(memo string) (engine.TargetInfo, error)
	create() (io.Writer, error)
	// publish makes what was written durable and visible, and returns its path.
	publish() (string, error)
	// discard drops whatever was created and not published.
	discard() error
}

// New returns a target that writes the file at path. If path ends in a slash it
// is a folder, which is created if missing and gets one numbered file each run.
// Nothing is touched before the first Write.
func New(path string, o Options) (*Target, error) {
	if o.Overwrite && IsFolder(path) {
		return nil, errNothingToReplace
	}
	enc, err := parseFormat(o.Format)
	if o.Format == "" && !IsFolder(path) {
		enc, err = formatOfPath(path)
	}
	if err != nil {
		return nil, err
	}
	t := &Target{to: &single{path: path, overwrite: o.Overwrite}, encoding: enc, keysOnly: o.KeysOnly}
	if IsFolder(path) {
		t.to = &folder{dir: path, extension: enc.extension}
	}
	return t, nil
}

// NewWriter returns a target that writes to w. Bytes that w has taken cannot be
// taken back, and Commit cannot know that they were loaded, so a list should
// not be advanced through it.
func NewWriter(w io.Writer, o Options) (*Target, error) {
	if o.Overwrite {
		return nil, errNothingToReplace
	}
	enc, err := parseFormat(o.Format)
	if err != nil {
		return nil, err
	}
	return &Target{to: stream{w}, encoding: enc, keysOnly: o.KeysOnly}, nil
}

// Open implements engine.Target. It refuses with an *engine.GuardError to
// replace a file, unless Options.Overwrite is set.
func (t *Target) Open(_ context.Context, layout engine.Layout) (engine.TargetInfo, error) {
	if err := t.Close(); err != nil {
		return engine.TargetInfo{}, err
	}
	memo := layout.Memo
	if t.keysOnly {
		layout = keyLayout(layout)
	}
	if err := names.Reserve(layout.Schema, engine.OpColumn); err != nil {
		return engine.TargetInfo{}, t.named(err)
	}
	info, err := t.to.inspect(memo)
	if err != nil {
		return engine.TargetInfo{}, err
	}
	t.layout, t.path = layout, ""
	info.ID, info.Atomic, info.JSON = id, true, t.encoding.json
	return info, nil
}

// Write implements engine.Target. It never rejects a key.
func (t *Target) Write(ctx context.Context, batch *engine.Batch) ([]engine.Rejection, error) {
	if t.keysOnly {
		batch = t.keys.of(batch)
	}
	if t.layout.Schema != nil {
		t.layout = batch.Layout // which knows the run's types
	}
	if err := t.start(ctx); err != nil {
		return nil, t.fail(err)
	}
	return nil, t.fail(t.out.rows.write(batch))
}

// Commit implements engine.Target. A run without changes gives a file that has
// columns and no rows.
func (t *Target) Commit(ctx context.Context) error {
	if err := t.start(ctx); err != nil {
		return t.fail(err)
	}
	if err := t.out.finish(); err != nil {
		return t.fail(err)
	}
	path, err := t.to.publish()
	if err != nil {
		return t.fail(err)
	}
	t.path = path
	return t.Close()
}

// Path returns the file that the last Commit wrote, or "" if there is none.
func (t *Target) Path() string { return t.path }

// Close discards anything that was not committed.
func (t *Target) Close() error {
	if t.out != nil {
		t.out.abandon()
	}
	t.out, t.layout = nil, engine.Layout{}
	return t.to.discard()
}

func (t *Target) start(ctx context.Context) error {
	if t.layout.Schema == nil {
		return errNotOpen
	}
	if err := ctx.Err(); err != nil || t.out != nil {
		return err
	}
	w, err := t.to.create()
	if err != nil {
		return err
	}
	t.out, err = newOutput(w, t.encoding, t.layout)
	return err
}

// fail ends the run if err is set, so that no later Commit can publish a part.
func (t *Target) fail(err error) error {
	if err == nil {
		return nil
	}
	return errors.Join(t.named(err), t.Close())
}

func (t *Target) named(err error) error {
	if _, ok := errors.AsType[*engine.GuardError](err); ok {
		return err
	}
	return fmt.Errorf("writing %s: %w", t.to, err)
}
