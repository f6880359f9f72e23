package engine

import (
	"context"
	"errors"
	"reflect"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
)

// Diff compares two sources, either of which may be a List's, and changes
// nothing. Two dumps are compared on the columns that both have. A list brings
// its own key, columns and rules, which the other side must suit. Of the guards
// only ExpectRows applies.
func Diff(ctx context.Context, before, after Source, o Options) (*Changes, error) {
	if _, again := before.(feed.Source); !again && reflect.TypeOf(before).Kind() == reflect.Pointer && before == after {
		return nil, errors.New("one reader cannot be both sides, since it can be read only once")
	}
	r, err := newRun(o)
	if err != nil {
		return nil, err
	}
	d := &diffing{Changes: Changes{run: r}, old: diffSide{src: before}, new: diffSide{src: after}}
	defer func() {
		d.old.list.close()
		d.new.list.close()
	}()
	if err := d.compare(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return &d.Changes, nil
}

// diffing is a comparison of two sources, on its way to being Changes.
type diffing struct {
	Changes
	old, new diffSide
}

// diffSide is a list, or else a dump with its binding.
type diffSide struct {
	src     Source
	list    *openList
	binding *digest.Binding
}

func (d *diffing) compare(ctx context.Context) (err error) {
	o := d.run.options
	for _, s := range []*diffSide{&d.old, &d.new} {
		if list, ok := s.src.(listSource); ok {
			if s.list, err = list.existing(); err != nil {
				return err
			}
			d.run.bits = s.list.PartitionBits()
		}
	}
	p, err := d.plan()
	if err != nil {
		return err
	}
	oldNames, newNames := names.Of(d.old.src.Schema()), names.Of(d.new.src.Schema())
	if err := checkScope(o.Scope, append(unmatched(oldNames, newNames), newNames...)); err != nil {
		return err
	}
	for _, s := range []*diffSide{&d.old, &d.new} {
		if s.list != nil || s == &d.old && o.HashColumn != "" {
			continue
		}
		b, err := p.bind(s.src, o)
		if err != nil {
			return err
		}
		s.binding = b.Binding
	}
	c, err := d.prepare(p, d.new.binding)
	if err != nil {
		return err
	}
	if d.old.binding != nil && o.OldRows {
		d.oldRows, d.layout.OldSchema = d.old.binding, d.old.src.Schema()
		if d.collapser != nil {
			d.collapser.records.OldSchema = d.layout.OldSchema
		}
	}

	c.partial = o.Partial
	if o.HashColumn == "" {
		c.old, err = d.read(ctx, d.old, PhaseReadOld)
	} else if at, findErr := names.Find([]string{o.HashColumn}, names.Of(d.old.src.Schema())); findErr != nil {
		err = inSource(d.old.src, findErr)
	} else {
		_, err = c.readDigests(ctx, d.old.src, p.Spec, at[0], true)
	}
	if err != nil {
		return err
	}
	if c.new, err = d.read(ctx, d.new, PhaseRead); err != nil {
		return err
	}
	if err := d.count(ctx, c); err != nil {
		return err
	}
	freeEntries(c.old)
	if err := checkRows(o, d.summary.Rows); err != nil {
		return err
	}
	return d.gather(ctx, c)
}

func (d *diffing) read(ctx context.Context, s diffSide, phase Phase) (side, error) {
	if s.list != nil {
		return s.list, nil
	}
	return d.run.read(ctx, reading{src: s.src, binding: s.binding, phase: phase, indexed: true,
		touched: d.run.options.Partial && phase == PhaseRead, paired: d.old.list == nil && d.new.list == nil})
}
