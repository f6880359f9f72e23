package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/keydiff/keydiff/internal/database"
)

// refusal is why a key is not taken.
type refusal struct {
	cause error
	// blocked is set if another key may be the cause, and unsure if another writer
	// may be. Either is worth another try.
	blocked, unsure bool
	// shared is set if a key that was tried beside it may be the cause.
	shared bool
}

// blame is the failure of a try whose culprits are known, by their positions in the
// batch.
type blame map[int]refusal

func (b blame) Error() string { return fmt.Sprint(len(b), " keys were refused") }

// doubtful reports whether any of the keys might be taken in other company.
func (b blame) doubtful() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b)), func(r refusal) bool { return r.shared })
}

func (b blame) orNil() error {
	if len(b) == 0 {
		return nil
	}
	return b
}

// errRestart asks for a batch to be written again from the start.
var errRestart = errors.New("the batch was rolled back")

func (w *writer) begin(ctx context.Context) error {
	w.saved = ""
	return w.session.Begin(ctx, &w.Plan)
}

// isRefusal reports whether the rows are to blame for an error.
func (w *writer) isRefusal(err error) bool {
	if _, blamed := errors.AsType[blame](err); blamed || errors.Is(err, errTangled) {
		return true
	}
	fault := w.session.Classify(err)
	return fault == database.Rejected || fault == database.Conflict
}

// within runs step under a savepoint, and undoes it if the rows are to blame for
// its failure.
func (w *writer) within(ctx context.Context, savepoint string, step func() error) (refused, err error) {
	if w.saved != savepoint {
		if err := w.session.Exec(ctx, "SAVEPOINT "+savepoint); err != nil {
			return nil, err
		}
	}
	w.saved = ""
	refused = step()
	w.saved = ""
	switch {
	case refused == nil:
		return nil, w.session.Exec(ctx, "RELEASE SAVEPOINT "+savepoint)
	case !w.isRefusal(refused):
		return nil, refused
	}
	w.saved = savepoint // it outlasts a rollback to it
	return refused, w.session.Exec(ctx, "ROLLBACK TO SAVEPOINT "+savepoint)
}

// attempt is within, for a step that must not cost the earlier ones anything. Once
// a refusal has rolled a whole transaction back, as SQLite's triggers can, each
// step is committed by itself. That is safe, since the list is in doubt of them all.
func (w *writer) attempt(ctx context.Context, step func() error) (refused, err error) {
	refused, err = w.within(ctx, "keydiff", step)
	switch {
	case errors.Is(err, database.ErrRolledBack) && refused != nil:
		if err := w.begin(ctx); err != nil || w.fragile {
			return refused, err
		}
		w.fragile = true
		return nil, errRestart
	case err != nil:
		return nil, err
	case refused == nil && w.fragile:
		if err := w.session.Commit(ctx); err != nil {
			return nil, err
		}
		return nil, w.begin(ctx)
	}
	return refused, nil
}

// bisect attempts n things in runs that halve after a refusal and double after a
// success, and passes alone those that are refused by themselves. One bad thing among
// many costs a few dozen tries, and a flood of them one try each.
func (w *writer) bisect(ctx context.Context, n int, step func(from, to int) error, alone func(i int, refused error)) error {
	return halve(n, func(from, to int) (refused, err error) {
		return w.attempt(ctx, func() error { return step(from, to) })
	}, func(i int, refused error) error {
		alone(i, refused)
		return nil
	})
}

func halve(n int, try func(from, to int) (refused, err error), alone func(i int, refused error) error) error {
	for from, size := 0, n; from < n; {
		to := min(from+size, n)
		refused, err := try(from, to)
		switch {
		case err != nil:
			return err
		case refused == nil:
			from, size = to, 2*(to-from)
		case to-from > 1:
			size = (to - from) / 2
		default:
			if err := alone(from, refused); err != nil {
				return err
			}
			from = to
		}
	}
	return nil
}
