package writing

import (
	"context"
	"errors"
	"slices"

	"github.com/keydiff/keydiff/engine"
)

var (
	// errSurprise means that the table does not have the rows that the list says.
	errSurprise = errors.New("a row to update is missing")
	errRespelt  = errors.New("the table would keep this key in another spelling, so it could merge with another key")
)

// rounds is how often refused keys are tried while others are being taken: a row
// may refer to a later one, or need a unique value that a later one gives up.
const rounds = 5

// deliver writes items, and adds those that the server refuses to the staged
// rejections. It first takes the list's word for which keys the table has.
func (t *Target) deliver(ctx context.Context, items []item) error {
	if len(items) == 0 {
		return nil
	}
	refusal, err := t.attempt(ctx, func() error { return t.apply(ctx, items, true) })
	if refusal == nil {
		return err
	}
	for range rounds {
		tried := len(items)
		if items, err = t.isolate(ctx, items); err != nil {
			return err
		}
		// An old spelling must not be deleted after its key's rows are written.
		if len(items) == 0 || len(items) == tried || slices.ContainsFunc(items, func(it item) bool { return it.respelled }) {
			break
		}
		slices.Reverse(items) // so that a chain in either direction takes one round
	}
	for _, it := range items {
		t.staged.reject(it.index, it.refusal)
	}
	return nil
}

// isolate writes items in runs that halve after a refusal and double after a
// success, and returns the keys that are refused alone. One bad key among many
// costs a few dozen tries, and a flood of them one try each.
func (t *Target) isolate(ctx context.Context, items []item) (refused []item, err error) {
	if _, err := t.attempt(ctx, func() error { return t.lookUp(ctx, items) }); err != nil {
		return nil, err
	}
	for size := len(items); len(items) > 0; {
		run := items[:min(size, len(items))]
		refusal, err := t.attempt(ctx, func() error { return t.apply(ctx, run, false) })
		switch {
		case err != nil:
			return nil, err
		case refusal == nil:
			items, size = items[len(run):], 2*len(run)
		case errors.Is(refusal, errSurprise): // a cascade or a trigger has been at work
			for i := range run {
				run[i].counted = false
			}
		case len(run) > 1:
			size = len(run) / 2
		default:
			items, run[0].refusal = items[1:], refusal
			if absent, err := t.cannotExist(ctx, run[0]); err != nil {
				return nil, err
			} else if !absent {
				refused = append(refused, run[0])
			}
		}
	}
	return refused, nil
}

// cannotExist reports whether an item deletes a key that the table cannot even be
// asked about, which is therefore not in it.
func (t *Target) cannotExist(ctx context.Context, it item) (bool, error) {
	if it.op != engine.Deleted || it.counted {
		return false, nil
	}
	unfit, err := t.attempt(ctx, func() error { return t.lookUp(ctx, []item{it}) })
	return unfit != nil, err
}

// attempt runs step, and undoes it if the rows are to blame for its failure.
func (t *Target) attempt(ctx context.Context, step func() error) (refusal, err error) {
	if !t.saved {
		if err := t.session.Exec(ctx, "SAVEPOINT keydiff"); err != nil {
			return nil, err
		}
	}
	// A savepoint outlasts a rollback to it.
	refusal = step()
	if t.saved = refusal != nil; !t.saved {
		return nil, t.session.Exec(ctx, "RELEASE SAVEPOINT keydiff")
	}
	if !errors.Is(refusal, errSurprise) && !errors.Is(refusal, errRespelt) && t.session.Classify(refusal) != Rejected {
		return nil, refusal
	}
	if err := t.session.Exec(ctx, "ROLLBACK TO SAVEPOINT keydiff"); err != nil {
		return nil, errors.Join(refusal, err)
	}
	return refusal, nil
}
