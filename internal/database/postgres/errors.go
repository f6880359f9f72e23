package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keydiff/keydiff/internal/database"
)

func (*conn) Classify(err error) database.Fault {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if database.Disconnected(err) || errors.Is(err, pgconn.ErrConnClosed) {
			return database.Transient
		}
		return database.Fatal
	}
	switch code := failure.Code; {
	// A unique value, a foreign key, an exclusion, or a trigger's RAISE.
	case hasClass(code, "23505", "23503", "23001", "23P01", "P0"):
		return database.Conflict
	// Bad data, a constraint, a view's or a policy's check, or a size limit.
	case hasClass(code, "22", "23", "44", "54"), failure.Routine == "ExecWithCheckOptions":
		return database.Rejected
	case code == "55P03":
		return database.Locked
	// The connection, a deadlock, a shutdown or too many clients.
	case hasClass(code, "08", "40", "57P", "53300"):
		return database.Transient
	}
	return database.Fatal
}

func hasClass(code string, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(code, class) })
}

// detailed adds the server's advice, or the values of a key that it names. Other
// details quote the whole row.
func detailed(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case ok && failure.Detail != "" && hasClass(failure.Code, "23505", "23503", "23001", "23P01"):
		return fmt.Errorf("%w: %.200s", err, failure.Detail)
	case ok && failure.Hint != "" && failure.Code == "55000":
		return fmt.Errorf("%w: %s", err, failure.Hint)
	}
	return err
}

// connectError puts on one line what the driver says of each of its attempts.
type connectError struct{ error }

func (e connectError) Error() string {
	return strings.Join(slices.Compact(strings.Split(e.error.Error(), "\n\t")), " ")
}

func (e connectError) Unwrap() error { return e.error }
