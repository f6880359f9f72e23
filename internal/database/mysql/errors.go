package mysql

import (
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/database/writing"
)

func (*conn) Classify(err error) writing.Fault {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case errors.Is(err, mysql.ErrPktTooLarge):
		return writing.Rejected
	case !ok && (writing.Disconnected(err) || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn)):
		return writing.Transient
	case !ok:
		return writing.Fatal
	// Too many clients, a shutdown, a lock timeout, a deadlock, or being killed.
	case slices.Contains([]uint16{1040, 1053, 1205, 1213, 1317, 1927}, failure.Number):
		return writing.Transient
	// Bad data, a constraint or a trigger's SIGNAL, and the same without a state
	// of their own: a row too large, without a partition, or failing a check.
	case slices.Contains([]string{"22", "23", "44", "45"}, string(failure.SQLState[:2])),
		slices.Contains([]uint16{errRowSize, 1526, 1644, 3819}, failure.Number), altered(failure.Number):
		return writing.Rejected
	}
	return writing.Fatal
}

// altered reports whether a warning or error means that a value did not fit.
func altered(code uint16) bool {
	return slices.Contains([]uint16{1264, 1265, 1292, 1366, 1406}, code)
}
