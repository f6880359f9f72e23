package domino

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
)

// outline follows the entries of a view across pages, and checks that they are
// all of one unchanging view.
type outline struct {
	// document, if set, gets each document with the categories above it.
	document func(e *entry, categories []*entry) error
	// partial allows entries to be missing.
	partial bool

	pages, entries int
	total          int // top-level entries, as the server counts them
	topLevel       int // and as they were seen
	last           *entry
	categories     []*entry
	order          xxh3.Hasher
}

func (o *outline) page(total int) error {
	o.pages++
	if o.pages > 1 && total != o.total {
		return fmt.Errorf("the view went from %d entries to %d: %w", o.total, total, ErrShifted)
	}
	o.total = total
	return nil
}

// repeats reports whether e is the last entry again, as where pages overlap.
func (o *outline) repeats(e *entry) bool {
	return e.UNID == o.last.UNID && (slices.Equal(e.Position, o.last.Position) || e.Position == nil && e.UNID != "")
}

func (o *outline) add(e *entry) error {
	if o.last != nil && o.repeats(e) {
		return nil
	}
	if e.Position == nil {
		e.Position = position{o.topLevel + 1}
	}
	if o.last != nil && slices.Compare(e.Position, o.last.Position) <= 0 {
		return fmt.Errorf("entry %v follows entry %v: %w", e.Position, o.last.Position, ErrShifted)
	}
	if err := o.expanded(e.Position); err != nil {
		return err
	}
	if len(e.Position) == 1 {
		o.topLevel++
	}
	o.entries++
	o.last = e
	fmt.Fprintln(&o.order, e.Position, e.UNID)

	o.categories = slices.DeleteFunc(o.categories, func(c *entry) bool { return !e.Position.under(c.Position) })
	if e.UNID == "" {
		o.categories = append(o.categories, e)
	} else if o.document != nil {
		return o.document(e, o.categories)
	}
	return nil
}

// expanded checks that the last entry, if it has children, is followed by one.
func (o *outline) expanded(next position) error {
	if o.partial || o.last == nil || o.last.Children == 0 || next.under(o.last.Position) {
		return nil
	}
	return fmt.Errorf("the entries under %v are missing; read the whole view, with &ExpandView", o.last.Position)
}

// finish checks that the view was seen to its end.
func (o *outline) finish() error {
	if !o.partial && o.topLevel < o.total {
		return fmt.Errorf("it shows %d of the view's %d entries; pages are missing, or this user may not read every document (--partial takes what is there)",
			o.topLevel, o.total)
	}
	return o.expanded(nil)
}
