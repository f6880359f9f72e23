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
		if items, err = t.isolate(ctx, items, nil); err != nil {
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

// isolate halves items until each part is taken or is one key, which it appends
// to refused.
func (t *Target) isolate(ctx context.Context, items, refused []item) ([]item, error) {
	refusal, err := t.attempt(ctx, func() error { return t.apply(ctx, items, false) })
	if refusal == nil {
		return refused, err
	}
	if half := len(items) / 2; half > 0 {
		if refused, err = t.isolate(ctx, items[:half], refused); err != nil {
			return nil, err
		}
		return t.isolate(ctx, items[half:], refused)
	}
	it := items[0]
	if it.refusal = refusal; it.op == engine.Deleted {
		// A key that the table cannot even be asked about is not in it.
		unfit, err := t.attempt(ctx, func() error {
			_, err := t.count(ctx, it.keys)
			return err
		})
		if unfit != nil || err != nil {
			return refused, err
		}
	}
	return append(refused, it), nil
}

// attempt runs step, and undoes it if the rows are to blame for its failure.
func (t *Target) attempt(ctx context.Context, step func() error) (refusal, err error) {
	if err := t.session.Exec(ctx, "SAVEPOINT keydiff"); err != nil {
		return nil, err
	}
	if refusal = step(); refusal != nil {
		if !errors.Is(refusal, errSurprise) && !errors.Is(refusal, errRespelt) && t.session.Classify(refusal) != Rejected {
			return nil, refusal
		}
		if err := t.session.Exec(ctx, "ROLLBACK TO SAVEPOINT keydiff"); err != nil {
			return nil, errors.Join(refusal, err)
		}
	}
	if err := t.session.Exec(ctx, "RELEASE SAVEPOINT keydiff"); err != nil {
		return nil, err
	}
	return refusal, nil
}
