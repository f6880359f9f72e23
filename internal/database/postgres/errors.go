package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keydiff/keydiff/internal/database/writing"
)

func (*conn) Classify(err error) writing.Fault {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if writing.Disconnected(err) || errors.Is(err, pgconn.ErrConnClosed) {
			return writing.Transient
		}
		return writing.Fatal
	}
	switch code := failure.Code; {
	// Bad data, a constraint, a view's check, a size limit, or a trigger's RAISE.
	case hasClass(code, "22", "23", "44", "54", "P0"):
		return writing.Rejected
	// The connection, a deadlock, a shutdown, too many clients or a lock timeout.
	case hasClass(code, "08", "40", "57P", "53300", "55P03"):
		return writing.Transient
	}
	return writing.Fatal
}

func hasClass(code string, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(code, class) })
}

// detailed adds what the server says of the values at fault.
func detailed(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Detail != "" {
		return fmt.Errorf("%w: %.200s", err, failure.Detail)
	}
	return err
}

// connectError puts on one line what the driver says of each of its attempts.
type connectError struct{ error }

func (e connectError) Error() string {
	return strings.Join(slices.Compact(strings.Split(e.error.Error(), "\n\t")), " ")
}

func (e connectError) Unwrap() error { return e.error }
