package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

const keptRejections = 1000

// rejections collects the keys that stay undelivered: the first for the run's
// error, and all of them for Options.Rejects.
type rejections struct {
	RejectedError
	to      Target // may be nil
	pending Batch
}

func (c *Changes) openRejections(ctx context.Context) (*rejections, error) {
	r := &rejections{to: c.options.Rejects}
	if r.to == nil {
		return r, nil
	}
	columns := names.Pick(names.Of(c.layout.Schema), c.layout.Key)
	cause := "_cause"
	for names.Match([]string{cause}, columns)[0] >= 0 {
		cause = "_" + cause
	}
	// A target keeps only the key of what is deleted, so the key is the whole row.
	layout := &r.pending.Layout
	var fields []arrow.Field
	for i, name := range append(columns, cause) {
		fields = append(fields, value.Field(name, value.Text))
		layout.Key = append(layout.Key, i)
	}
	layout.Schema, layout.Compared = arrow.NewSchema(fields, nil), layout.Key
	_, err := r.to.Open(ctx, *layout)
	return r, err
}

func (r *rejections) add(c *Change, cause error) {
	r.Count++
	if len(r.Keys) < keptRejections {
		r.Keys = append(r.Keys, RejectedKey{bytes.Clone(c.Key), cause})
	}
	if r.to != nil {
		line := row.Append(bytes.Clone(c.Key), strings.ToValidUTF8(fmt.Sprint(cause), "\ufffd"))
		r.pending.Changes = append(r.pending.Changes, Change{Op: c.Op, Key: line, Rows: []Row{line}})
	}
}

func (r *rejections) flush(ctx context.Context) error {
	if len(r.pending.Changes) == 0 {
		return nil
	}
	refused, err := r.to.Write(ctx, &r.pending)
	r.pending.Changes = r.pending.Changes[:0]
	if err == nil && len(refused) > 0 {
		err = refused[0].Cause
	}
	return err
}

// finish commits Options.Rejects, and returns a run's error with its rejections.
func (r *rejections) finish(ctx context.Context, err error) error {
	if r.to != nil {
		if failure := r.to.Commit(context.WithoutCancel(ctx)); failure != nil {
			err = errors.Join(err, fmt.Errorf("--rejects: %w", failure))
		}
	}
	if r.Count > 0 {
		return errors.Join(err, &r.RejectedError)
	}
	return err
}

func checkIndexes(rejections []Rejection, changes int) error {
	for _, r := range rejections {
		if r.Index < 0 || r.Index >= changes {
			return fmt.Errorf("the target rejected change %d of a batch of %d", r.Index, changes)
		}
	}
	return nil
}

// check asks a target which keys it would reject, in a dry run.
func (c *Changes) check(ctx context.Context, to Target, info TargetInfo) error {
	target, checks := to.(CheckingTarget)
	if !checks {
		return nil
	}
	rejected, err := c.openRejections(ctx)
	if err != nil {
		return err
	}
	rejected.DryRun = true
	checkBatch := func(h *heldBatch) error {
		batch, err := c.batch(ctx, h.changes)
		if err != nil {
			return err
		}
		found, err := target.Check(ctx, batch)
		if err != nil {
			return err
		}
		if err := checkIndexes(found, len(batch.Changes)); err != nil {
			return err
		}
		for _, r := range found {
			rejected.add(&batch.Changes[r.Index], r.Cause)
		}
		return rejected.flush(ctx)
	}
	for h, err := range c.newBatcher(batchBytes, info.InPlace).batches(ctx) {
		if err == nil {
			err = checkBatch(h)
		}
		if err != nil {
			return err
		}
	}
	c.summary.Rejected = rejected.Count
	return rejected.finish(ctx, nil)
}
