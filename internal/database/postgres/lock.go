package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/keydiff/keydiff/internal/database"
)

// Lock holds its lock in a transaction, which is all that a pooler keeps on one
// server connection. The transaction has no snapshot, so it holds nothing back.
// A writer of the whole table also waits for the writers of its scopes.
func (c *conn) Lock(ctx context.Context, table, scope string) error {
	if c.locked {
		return c.Exec(ctx, "SELECT")
	}
	err := c.begin(ctx, "READ COMMITTED", `SELECT set_config(name, '0', true) FROM pg_settings
		WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout', 'statement_timeout')`)
	if err != nil {
		return err
	}
	key := func(scope string) string {
		return fmt.Sprintf(`(SELECT hashtextextended(concat('keydiff ', coalesce(
				(SELECT nspname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE pg_class.oid = to_regclass(%s)),
				parts[cardinality(parts) - 1], current_schema()), '.', parts[cardinality(parts)], %s), 0) FROM parse_ident(%[1]s) parts)`,
			literal(table), literal(scope))
	}
	statement := "SELECT pg_advisory_xact_lock(" + key(scope) + ")"
	if scope != "" {
		statement = "SELECT pg_advisory_xact_lock_shared(" + key("") + "); " + statement
	}
	err = c.Exec(ctx, statement)
	c.locked = err == nil
	return err
}

func (c *conn) LimitWaits(_ context.Context, limit time.Duration) error {
	c.waitLimit = limit
	return nil
}

// Waiting does not quote the holder's query, which may hold anything.
func (c *conn) Waiting(ctx context.Context, side func() database.Conn) (bool, string) {
	other := side()
	if other == nil {
		return false, ""
	}
	holders, _ := database.All(ctx, other, fmt.Sprintf(`SELECT concat('process ', pid, ' (', concat_ws(', ', usename, nullif(application_name, ''), host(client_addr)), ')')
		FROM unnest(pg_blocking_pids(%d)) pid LEFT JOIN pg_stat_activity USING (pid)`, c.backend.Load()))
	if len(holders) == 0 {
		return false, ""
	}
	return true, holders[0][0]
}

// Abandon has nothing to do, as the driver cancels and Close waits for that.
func (*conn) Abandon(context.Context, func() database.Conn) {}
