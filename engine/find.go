package engine

import (
	"context"

	"github.com/keydiff/keydiff/internal/digest"
)

// These are the steps by which Compare, Sync and Diff all fill their Changes.

// prepare describes the changes, and returns a comparison that lacks its sides.
// rows is nil if the new side is a list.
func (c *Changes) prepare(p *plan, rows *digest.Binding) (*comparison, error) {
	keys, err := p.BindKeys()
	if err != nil {
		return nil, err
	}
	if c.from, err = fromOrder(keys, c.run.options.FromKey); err != nil {
		return nil, err
	}
	c.newRows, c.fingerprint = rows, p.Fingerprint()
	c.summary.ColumnsAdded, c.summary.ColumnsRemoved = p.added, p.removed
	if rows == nil {
		rows = keys
	}
	c.layout, c.collapser, err = p.layout(rows, c.run.budget.workers)
	return &comparison{run: c.run, keys: keys, same: sameDigest}, err
}

// count compares the sides, and frees the entries of the new one.
func (c *Changes) count(ctx context.Context, sides *comparison) error {
	if err := sides.compare(ctx); err != nil {
		return c.blameList(err)
	}
	freeEntries(sides.new)
	s, t := &c.summary, sides.tally
	s.Added, s.Changed, s.Deleted, s.Unchanged = t.added, t.changed, t.deleted, t.unchanged
	s.Rows, s.Partial, s.Remaining = t.newRows, sides.partial, s.Differing()
	if d, ok := sides.new.(*dump); ok {
		s.Rows, s.Skipped, s.Filtered = d.rows, d.skipped, d.filtered
	}
	if _, list := sides.old.(*openList); list && c.newRows != nil && 20*s.Changed > s.Unchanged {
		s.ComparedAsText = c.newRows.Untyped()
	}
	c.settled, c.log = t.settled, sides.changes
	c.log.collapsed = c.layout.Collapsed
	return nil
}

func (c *Changes) blameList(err error) error {
	if c.list == nil {
		return err
	}
	return c.list.owner.fault(err)
}

// gather fetches and sorts the rows of the keys that differ.
func (c *Changes) gather(ctx context.Context, sides *comparison) error {
	if err := sides.gather(ctx); err != nil || sides.tally.respelt == 0 {
		return err
	}
	return c.log.dropStaleSpellings(ctx, sides.keys.Spec)
}
