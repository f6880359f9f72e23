package mysql

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/database"
)

// year is the longest timeout that the server takes, in seconds.
const year = 365 * 24 * 60 * 60

func (c *conn) LimitWaits(ctx context.Context, limit time.Duration) error {
	c.waitLimit = int64(min(max((limit+time.Second-1)/time.Second, 1), year))
	return c.Exec(ctx, fmt.Sprintf("SET lock_wait_timeout = %d, innodb_lock_wait_timeout = %[1]d", c.waitLimit))
}

func (c *conn) Lock(ctx context.Context, table, scope string) error {
	if err := c.Exec(ctx, fmt.Sprint("SET wait_timeout = ", year)); err != nil || c.locked {
		return err
	}
	return c.lock(ctx, strings.ToLower(table)+scope)
}

// lock takes a named lock until the connection closes. Names are the server's, so
// it adds that of the database.
func (c *conn) lock(ctx context.Context, subject string) error {
	name := fmt.Sprintf("'keydiff %016x'", xxh3.HashString(strings.ToLower(c.database)+" "+subject))
	c.lockName.Store(&name)
	got, err := database.One(ctx, c, fmt.Sprintf("SELECT get_lock(%s, %d)", name, c.waitLimit))
	if err == nil && got != "1" {
		err = &mysql.MySQLError{Number: errLockWait, Message: "another keydiff is writing this table"}
	}
	c.locked = err == nil
	return err
}

// Waiting asks in each way that some server answers, for some privileges.
func (c *conn) Waiting(ctx context.Context, side func() database.Conn) (bool, string) {
	other := side()
	if other == nil {
		return false, ""
	}
	ask := func(query string) string {
		answer, _ := database.One(ctx, other, query)
		return answer
	}
	thread := *c.thread.Load()
	var holder string
	switch state := ask("SELECT state FROM information_schema.processlist WHERE id = " + thread); {
	case state == "User lock":
		holder = ask("SELECT is_used_lock(" + *c.lockName.Load() + ")")
	case strings.HasPrefix(state, "Waiting for") && strings.HasSuffix(state, " lock"):
		holder = ask(`SELECT h.processlist_id FROM performance_schema.metadata_locks wanted
			JOIN performance_schema.threads w ON w.thread_id = wanted.owner_thread_id
			JOIN performance_schema.metadata_locks held USING (object_type, object_schema, object_name)
			JOIN performance_schema.threads h ON h.thread_id = held.owner_thread_id
			WHERE wanted.lock_status = 'PENDING' AND held.lock_status = 'GRANTED' AND h.thread_id <> w.thread_id AND w.processlist_id = ` + thread)
	case ask("SELECT 1 FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT' AND trx_mysql_thread_id = "+thread) != "":
		holder = ask("SELECT blocking_pid FROM sys.innodb_lock_waits WHERE waiting_pid = " + thread)
	default:
		return false, ""
	}
	if holder == "" {
		return true, ""
	}
	return true, "connection " + holder + ask("SELECT concat(' (', user, ', ', host, ')') FROM information_schema.processlist WHERE id = "+holder)
}

// Abandon ends the server's side, which does not notice while it waits that its
// client has gone.
func (c *conn) Abandon(ctx context.Context, side func() database.Conn) {
	if other, ok := side().(*conn); ok {
		_ = other.Exec(ctx, "KILL "+*c.thread.Load()) // it may have ended already
	}
}
