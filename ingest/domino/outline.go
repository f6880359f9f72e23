package domino

import (
	"cmp"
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
	// restricted is set for one category of a view, which comes with the whole view's count.
	restricted bool

	pages, entries int
	total          int // top-level entries, as the server counts them
	topLevel       int // and as they were seen
	last           *entry
	categories     []*entry
	order          xxh3.Hasher
	// families are those that may have more entries to come, from the outermost.
	families []family
}

// family is the entries right under one position, as the server counts them and as seen.
type family struct {
	parent     position
	want, seen int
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
	if err := o.closeFamilies(e.Position); err != nil {
		return err
	}
	o.join(e)
	if len(e.Position) == 1 {
		o.topLevel++
	}
	o.entries++
	o.last = e
	fmt.Fprintln(&o.order, e.Position, e.UNID)

	o.categories = slices.DeleteFunc(o.categories, func(c *entry) bool { return !e.Position.under(c.Position) })
	if e.UNID == "" {
		o.categories = append(o.categories, e)
	} else if o.document != nil && !e.Conflict {
		return o.document(e, o.categories)
	}
	return nil
}

// join counts an entry among its siblings, and starts the family of its children.
func (o *outline) join(e *entry) {
	parent := e.Position[:len(e.Position)-1]
	if n := len(o.families); n == 0 || !slices.Equal(o.families[n-1].parent, parent) {
		o.families = append(o.families, family{parent: parent})
	}
	own := &o.families[len(o.families)-1]
	own.want, own.seen = max(own.want, e.Siblings), own.seen+1
	o.families = append(o.families, family{parent: e.Position, want: e.Children})
}

// closeFamilies checks that those which the next position is not in were seen whole.
func (o *outline) closeFamilies(next position) error {
	for i, f := range slices.Backward(o.families) {
		switch {
		case next.under(f.parent):
			return nil
		case o.partial || f.seen >= f.want:
			o.families = o.families[:i]
		case f.seen == 0:
			return fmt.Errorf("the entries under %v are missing; read the whole view, with &ExpandView", f.parent)
		default:
			return missing(f.seen, fmt.Sprintf("the %d entries under %s", f.want, cmp.Or(f.parent.String(), "its top")))
		}
	}
	return nil
}

func missing(seen int, of string) error {
	return fmt.Errorf("it shows %d of %s; pages are missing, or this user may not read every document (--partial takes what is there)", seen, of)
}

// finish checks that the view was seen to its end.
func (o *outline) finish() error {
	if !o.partial && !o.restricted && o.topLevel < o.total {
		return missing(o.topLevel, fmt.Sprintf("the view's %d entries", o.total))
	}
	return o.closeFamilies(nil)
}
