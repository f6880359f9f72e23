package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keydiff/keydiff/internal/pool"
)

// DefaultLockTimeout is how long to wait for a lock, unless told otherwise.
const DefaultLockTimeout = 10 * time.Minute

var errGaveUp = errors.New("gave up")

// Waiter is a connection whose waits for locks can be limited and looked into.
type Waiter interface {
	// LimitWaits makes the server end any longer wait with a Locked fault.
	LimitWaits(ctx context.Context, limit time.Duration) error
	// Waiting reports whether the connection waits for a lock, and names its
	// holder if it can. It is called from another goroutine, and may ask the
	// server through the connection that side returns, which is nil on failure.
	Waiting(ctx context.Context, side func() Conn) (waiting bool, holder string)
	// Abandon stops a statement that the server may still be running for a
	// caller who has been cancelled.
	Abandon(ctx context.Context, side func() Conn)
	// Classify says what an error of this connection, or of connecting, calls for.
	Classify(err error) Fault
}

// Patience is how a run waits for locks.
type Patience[C Conn] struct {
	Server Server[C]
	// Limit is DefaultLockTimeout if it is 0.
	Limit time.Duration
	// Report may be nil.
	Report func(string)
}

func (p Patience[C]) limit() time.Duration { return cmp.Or(p.Limit, DefaultLockTimeout) }

// Connect opens a connection whose waits are limited.
func (p Patience[C]) Connect(ctx context.Context) (conn C, err error) {
	if p.Limit < 0 {
		return conn, fmt.Errorf("--lock-timeout cannot be %v", p.Limit)
	}
	conn, err = p.Server.Connect(ctx)
	if waiter, ok := Conn(conn).(Waiter); ok && err == nil {
		if err = waiter.LimitWaits(ctx, p.limit()); err != nil {
			_ = conn.Close()
		}
	}
	return conn, err
}

// Watch runs work, which uses conn, and reports while it waits for a lock. If the
// wait reaches its limit, the error names the holder.
func (p Patience[C]) Watch(ctx context.Context, conn Conn, work func() error) error {
	waiter, ok := conn.(Waiter)
	if !ok {
		return work()
	}
	w := watcher[C]{Patience: p, waiter: waiter}
	defer w.close()
	watching, stop := context.WithCancel(ctx)
	running := pool.Go(ctx, func() error {
		w.watch(watching)
		return nil
	})
	err := work()
	stop()
	<-running.Done()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		const grace = 3 * time.Second
		late, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		w.close() // the cancellation may have cost this connection too
		waiter.Abandon(late, func() Conn { return w.side(late) })
	case waiter.Classify(err) == Locked && !errors.Is(err, errGaveUp):
		return fmt.Errorf("%w after waiting %v for a lock%s; try again later, or pass a longer --lock-timeout: %w", errGaveUp, p.limit(), w.heldBy, err)
	}
	return err
}

type watcher[C Conn] struct {
	Patience[C]
	waiter Waiter
	other  Conn   // nil until it is needed
	heldBy string // completes "a lock"
}

func (w *watcher[C]) watch(ctx context.Context) {
	const period, reminder = 2 * time.Second, 30 * time.Second
	var reported time.Time
	for tick := time.Tick(min(period, w.limit()/3+1)); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		waiting, holder := w.waiter.Waiting(ctx, func() Conn { return w.side(ctx) })
		if !waiting {
			continue
		}
		known := w.heldBy
		if holder != "" {
			w.heldBy = " held by " + holder
		}
		if w.Report != nil && (w.heldBy != known || time.Since(reported) > reminder) {
			w.Report(fmt.Sprintf("waiting up to %v for a lock in %s%s", w.limit(), w.Server.Name, w.heldBy))
			reported = time.Now()
		}
	}
}

func (w *watcher[C]) side(ctx context.Context) Conn {
	if w.other == nil {
		if conn, err := w.Server.Connect(ctx); err == nil {
			w.other = conn
		}
	}
	return w.other
}

func (w *watcher[C]) close() {
	if w.other != nil {
		_ = w.other.Close() // it only asked
		w.other = nil
	}
}
