package mysql

import (
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/keydiff/keydiff/internal/database"
)

const (
	errRowSize      = 1118
	errDenied       = 1142
	errColumnDenied = 1143
	errNoSuchTable  = 1146
	errLockWait     = 1205
	// The server requires a primary key, as MariaDB and as MySQL say it.
	errNeedsKey, errNeedsPrimaryKey = 1173, 3750
)

func is(err error, number uint16) bool { return errors.Is(err, &mysql.MySQLError{Number: number}) }

func (*conn) Classify(err error) database.Fault {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case errors.Is(err, mysql.ErrPktTooLarge):
		return database.Rejected
	case !ok && (database.Disconnected(err) || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn)):
		return database.Transient
	case !ok:
		return database.Fatal
	case failure.Number == errLockWait:
		return database.Locked
	// Too many clients, a shutdown, a deadlock, or being killed.
	case slices.Contains([]uint16{1040, 1053, 1213, 1317, 1927, 3058}, failure.Number):
		return database.Transient
	// A unique value, a foreign key, or a trigger's SIGNAL.
	case slices.Contains([]uint16{1062, 1216, 1217, 1451, 1452, 1586, 1644, 1761}, failure.Number):
		return database.Conflict
	// Bad data or a constraint, and the same without a state of their own: a row too
	// large, a value that does not fit, a view's check, no partition, a table's check.
	case slices.Contains([]string{"22", "23", "44", "45"}, string(failure.SQLState[:2])),
		slices.Contains([]uint16{errRowSize, 1265, 1292, 1366, 1369, 1526, 3643, 3819, 3854, 3988, 6138}, failure.Number):
		return database.Rejected
	}
	return database.Fatal
}
