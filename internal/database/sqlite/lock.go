package sqlite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/filelock"
)

// longestPause is between two tries for a lock.
const longestPause = 50 * time.Millisecond

func (c *conn) LimitWaits(_ context.Context, limit time.Duration) error {
	c.waitLimit = limit
	return nil
}

// waiter returns a function that pauses after a failed try for a lock, and reports
// whether to try again.
func (c *conn) waiter() func(ctx context.Context, tries int) bool {
	var started time.Time
	return func(ctx context.Context, tries int) bool {
		if tries == 0 {
			started = time.Now()
		}
		c.waited.Store(time.Now().UnixNano())
		if time.Since(started) >= c.waitLimit {
			return false
		}
		time.Sleep(min(time.Duration(tries+1)*time.Millisecond, longestPause))
		return ctx.Err() == nil
	}
}

// Lock uses a file beside the database, since SQLite's own locks end with each
// transaction, or else keep readers out.
func (c *conn) Lock(ctx context.Context, table, scope string) (err error) {
	path := c.path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	path = fmt.Sprintf("%s-keydiff-%016x.lock", path, xxh3.HashString(strings.ToLower(table)+scope))
	wait := c.waiter()
	for tries := 0; c.lock == nil && err == nil; tries++ {
		c.lock, err = filelock.Try(path)
		if c.lock == nil && err == nil && !wait(ctx, tries) {
			return fmt.Errorf("another keydiff is writing this table: %w", sqlite3.BUSY)
		}
	}
	return err
}

func (c *conn) unlock() {
	if c.lock != nil {
		_ = os.Remove(c.lock.Path()) // a file that stays is merely used again
		_ = c.lock.Close()
		c.lock = nil
	}
}

func (c *conn) Waiting(context.Context, func() database.Conn) (bool, string) {
	return time.Since(time.Unix(0, c.waited.Load())) < 4*longestPause, ""
}

// Abandon has nothing to do, as no server goes on without its caller.
func (*conn) Abandon(context.Context, func() database.Conn) {}
