package domino

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/columnar"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

// HashList is a target whose hash list is a view, so that a comparison opens no
// document and needs no state folder. Changes go to Next, which must store each
// record's digest in the document so that the view shows it.
type HashList struct {
	// View is a URL or a file, as for Open. It has the key columns and Column.
	View    string
	Options Options
	// Column is the view's column of digests. Next gets rows that end with it.
	Column string
	// Init accepts a view with no documents or no digests, which otherwise
	// looks too much like a missing right or a misspelt Column.
	Init bool
	// Next takes the changes. The caller closes it. A dry run needs none.
	Next engine.Target

	key []string
}

// Open opens Next with the column of digests added.
func (h *HashList) Open(ctx context.Context, layout engine.Layout) (engine.TargetInfo, error) {
	have := names.Of(layout.Schema)
	if names.Match([]string{h.Column}, have)[0] >= 0 {
		return engine.TargetInfo{}, fmt.Errorf("the source has a column %q of its own; keep the digests in another", h.Column)
	}
	if len(layout.Scope) > 0 {
		return engine.TargetInfo{}, errors.New("a view that is the hash list cannot take a scope; give each feed its own view")
	}
	h.key = nil
	for _, column := range layout.Key {
		h.key = append(h.key, have[column])
	}
	var info engine.TargetInfo
	var err error
	if h.Next != nil {
		info, err = h.Next.Open(ctx, h.withDigests(layout))
	} else if !layout.DryRun {
		err = errors.New("there is no target to deliver to")
	}
	info.Digests, info.Documents, info.Contents = true, true, engine.Occupied
	return info, err
}

// withDigests returns a layout as Next gets it, with the digests as a column like the others.
func (h *HashList) withDigests(layout engine.Layout) engine.Layout {
	layout.Schema = arrow.NewSchema(append(layout.Schema.Fields(), arrow.Field{Name: h.Column, Type: arrow.BinaryTypes.String, Nullable: true}), nil)
	layout.HashColumn = ""
	return layout
}

// Read returns the view's keys and digests.
func (h *HashList) Read(ctx context.Context) (engine.Source, error) {
	o := h.Options
	o.Key, o.Columns, o.Partial = h.key, nil, false
	t, err := load(ctx, h.View, o)
	if err != nil {
		return nil, err
	}
	if err := h.choose(t, o); err != nil {
		t.close()
		return nil, err
	}
	return columnar.NewReader(t, t.close), nil
}

func (h *HashList) choose(t *table, o Options) error {
	want := append(slices.Clip(h.key), h.Column)
	if names.Match([]string{h.Column}, namesOf(t.columns))[0] < 0 && !h.Init {
		return &engine.GuardError{
			Reason: fmt.Sprintf("%s shows no document with a digest in the column %q", t.name, h.Column),
			Remedy: "check the column's name and this user's rights or, for a first load, pass --init",
		}
	}
	if o.Columns = want; t.rows > 0 {
		o.Columns = []string{h.Column}
	}
	columns := t.all(o)
	found, err := names.Find(want, namesOf(columns))
	if err != nil {
		return &engine.InputError{Place: t.name, Err: err}
	}
	chosen := make([]*column, len(want))
	for i, at := range found {
		chosen[i] = &column{name: want[i], slot: columns[at].slot}
	}
	t.choose(chosen)
	return nil
}

// Write passes the batch on, with its key's digest at the end of each row.
func (h *HashList) Write(ctx context.Context, batch *engine.Batch) ([]engine.Rejection, error) {
	changes := slices.Clone(batch.Changes)
	for i := range changes {
		c := &changes[i]
		c.Rows = slices.Clone(c.Rows)
		for j, r := range c.Rows {
			c.Rows[j] = row.Append(slices.Clip(r), c.Digest.String())
		}
	}
	return h.Next.Write(ctx, &engine.Batch{Layout: h.withDigests(batch.Layout), Changes: changes})
}

// Commit commits Next.
func (h *HashList) Commit(ctx context.Context) error { return h.Next.Commit(ctx) }
