package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/database"
)

// inUse are the relations that the transaction has locked, other than the catalog's.
const inUse = `(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384)`

func (c *conn) Snapshot(ctx context.Context) error {
	// A scan that joined another halfway would give a key's rows in another order.
	return c.begin(ctx, "REPEATABLE READ READ ONLY", "SET LOCAL synchronize_seqscans = off")
}

// Pin implements database.Pinner. Planning a query locks all its tables, but only
// after the snapshot is taken, and a table that was truncated, rewritten or swapped
// in between looks empty. Its row in the snapshot's catalog is then out of date.
func (c *conn) Pin(ctx context.Context, query string) (hidden bool, err error) {
	const tries = 10
	for range tries {
		if hidden, err = c.hidesRows(ctx, query); err != nil {
			return false, err
		}
		if replaced, err := c.Replaced(ctx); err != nil || !replaced {
			return hidden, err
		}
		if err := c.Exec(ctx, "ROLLBACK"); err != nil {
			return false, err
		}
		if err := c.Snapshot(ctx); err != nil {
			return false, err
		}
	}
	return false, fault.ErrSourceChanged
}

// Replaced implements database.Pinner.
func (c *conn) Replaced(ctx context.Context) (bool, error) {
	replaced, err := database.One(ctx, c, `SELECT 1 FROM `+inUse+` l LEFT JOIN pg_class c ON c.oid = relation, pg_identify_object('pg_class'::regclass, relation, 0) live
		WHERE live.type <> 'index' AND (c.oid IS NULL OR relfilenode <> pg_relation_filenode(relation) OR quote_ident(relname) <> live.name)`)
	return replaced != "", err
}

// hidesRows plans a query, which locks its tables, and reports whether a policy
// applies to one of them that does not plainly show every row.
func (c *conn) hidesRows(ctx context.Context, query string) (bool, error) {
	plan := func() error {
		_, err := database.All(ctx, c, "EXPLAIN "+query)
		return err
	}
	if err := plan(); err != nil {
		return false, err
	}
	doubtful, err := database.One(ctx, c, `SELECT 1 FROM pg_class c WHERE oid IN `+inUse+` AND relrowsecurity AND NOT `+showsAll("c.oid"))
	if err != nil || doubtful == "" {
		return false, err
	}
	// Only the server knows whether it applies, since a view acts as its owner.
	if err := c.Exec(ctx, "SAVEPOINT keydiff_policy; SET LOCAL row_security = off"); err != nil {
		return false, err
	}
	err = plan()
	failure, refused := errors.AsType[*pgconn.PgError](err)
	if err != nil && (!refused || failure.Code != "42501") {
		return false, err
	}
	return refused, c.Exec(ctx, "ROLLBACK TO SAVEPOINT keydiff_policy")
}

// showsAll is the condition that a table's policies let this role read every row.
func showsAll(table string) string {
	return `(SELECT coalesce(bool_or(polpermissive AND always) AND bool_and(polpermissive OR always), false)
		FROM pg_policy, LATERAL (SELECT pg_get_expr(polqual, polrelid) = 'true') q(always)
		WHERE polrelid = ` + table + ` AND polcmd IN ('r', '*')
			AND EXISTS (SELECT FROM unnest(polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'usage') END))`
}
