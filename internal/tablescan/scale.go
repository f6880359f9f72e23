package tablescan

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/keydiff/keydiff/internal/database"
	"github.com/keydiff/keydiff/internal/value"
)

const defaultOverlap = 5 * time.Minute

// Untyped is a Conn to a database in which any column may hold numbers or
// times, in spellings that do not sort.
type Untyped interface {
	// Ordered returns an expression that sorts as the column's values do, and is
	// NULL for those that are not of the kind.
	Ordered(column string, isTime bool) string
	// TimeText spells a value of that expression as a timestamp.
	TimeText(ordered string) string
}

// Versioned is a Conn to a database that numbers the versions of rows in a binary column.
type Versioned interface {
	// Version returns SQL for the number in such a column, and for the condition that all
	// transactions with a lesser one have ended.
	Version(column string) (number, settled string)
	// VersionLiteral spells a number as that column compares it.
	VersionLiteral(number string) string
}

// scale is the order of a since column, whose values are times or numbers.
type scale struct {
	*relation
	column  database.Column
	ordered string // SQL for the value
	isTime  bool
	// The overlap, in the unit that applies.
	duration time.Duration
	count    uint64
	// given is set if the user chose it.
	given bool
	// versions is nil unless the column holds them.
	versions Versioned
}

func newScale(ctx context.Context, r *relation, c database.Column, overlap string) (s scale, err error) {
	s = scale{relation: r, column: c, ordered: r.conn.Quote(c.Name), given: overlap != ""}
	kind := c.Kind()
	if versions, ok := r.conn.(Versioned); ok && kind == value.Binary {
		s.versions, kind = versions, value.Int
	}
	if untyped, ok := r.conn.(Untyped); ok {
		sample, err := database.One(ctx, r.conn, fmt.Sprintf("SELECT %s FROM %s s WHERE %[1]s <> '' LIMIT 1", s.ordered, r.from))
		if err != nil {
			return s, err
		}
		kind = kindOfSample(sample, overlap)
		s.ordered = untyped.Ordered(s.ordered, kind == value.Timestamp)
	}
	switch kind {
	case value.Date, value.Timestamp, value.TimestampTZ:
		s.isTime = true
		if s.duration, err = time.ParseDuration(cmp.Or(overlap, defaultOverlap.String())); err != nil || s.duration < 0 {
			return s, fmt.Errorf("--overlap %q is not a duration such as 90s or 2h, as the time column %q needs", overlap, c.Name)
		}
	case value.Int, value.Decimal, value.Float:
		if s.count, err = strconv.ParseUint(cmp.Or(overlap, "1000"), 10, 64); err != nil {
			return s, fmt.Errorf("--overlap %q is not a count such as 500, as the number column %q needs", overlap, c.Name)
		}
	default:
		return s, fmt.Errorf("--since-column %q holds no numbers, dates or timestamps", c.Name)
	}
	return s, nil
}

// kindOfSample judges a column by one value, or if it has none by the overlap.
func kindOfSample(sample, overlap string) value.Kind {
	if _, err := canonical(value.Decimal, cmp.Or(sample, overlap)); err == nil {
		return value.Decimal
	}
	if _, err := canonical(value.Timestamp, sample); err == nil || sample == "" {
		return value.Timestamp
	}
	return value.Text
}

func canonical(kind value.Kind, text string) (string, error) {
	out, err := value.Type{Kind: kind}.Normalizer()(nil, []byte(text))
	return string(out), err
}

// greatest returns an engine.Cutoff's Value. It leaves out times in the future,
// since one of those would hide every edit made before then.
func (s scale) greatest(ctx context.Context) (string, error) {
	top, where := "max("+s.ordered+")", ""
	if s.versions != nil {
		number, settled := s.versions.Version(s.ordered)
		top, where = "max("+number+")", " WHERE "+settled
	}
	if s.isTime {
		where = " WHERE " + s.ordered + " <= " + s.conn.Now()
		if untyped, ok := s.conn.(Untyped); ok {
			top = untyped.TimeText(top)
		}
	}
	text, err := database.One(ctx, s.conn, "SELECT "+top+" FROM "+s.from+" s"+where)
	if err != nil || text == "" {
		return "", err
	}
	if !s.isTime {
		return canonical(value.Decimal, text)
	}
	seconds, nanoseconds, ok := value.ParseTimestamp([]byte(text))
	if !ok {
		return "", nil // only zero dates or -infinity so far
	}
	return time.Unix(seconds, nanoseconds).UTC().Format(time.RFC3339Nano), nil
}

// touched returns the condition for rows at or after cutoff, less the overlap.
func (s scale) touched(cutoff string) (string, error) {
	var bound string
	if t, err := time.Parse(time.RFC3339Nano, cutoff); err == nil && s.isTime {
		if t = t.UTC().Add(-s.duration); s.column.Kind() == value.Date {
			t = t.Truncate(24 * time.Hour)
		}
		bound = s.conn.TimeLiteral(s.column, t.Truncate(time.Microsecond))
	} else if n, ok := new(big.Rat).SetString(cutoff); ok && !s.isTime {
		// A whole number is one that every database compares through an index.
		floor := new(big.Int).Div(n.Num(), n.Denom())
		bound = floor.Sub(floor, new(big.Int).SetUint64(s.overlapAt(floor))).String()
		if s.versions != nil {
			bound = s.versions.VersionLiteral(strconv.FormatInt(max(floor.Int64(), 0), 10))
		}
	} else {
		return "", fmt.Errorf("the stored cutoff %q does not suit column %q; pass --full-every 0", cutoff, s.column.Name)
	}
	return fmt.Sprintf("%s >= %s OR %[1]s IS NULL", s.ordered, bound), nil
}

// overlapAt returns the overlap of a number. By default one that reads as a time of this
// century, in fractions of a second from 1970, gets that of a time.
func (s scale) overlapAt(cutoff *big.Int) uint64 {
	const year2000, year2100 = 946_684_800, 4_102_444_800
	for _, unit := range []time.Duration{time.Millisecond, time.Microsecond, time.Nanosecond} {
		seconds := cutoff.Int64() / int64(time.Second/unit)
		if !s.given && cutoff.IsInt64() && year2000 <= seconds && seconds < year2100 {
			return uint64(defaultOverlap / unit)
		}
	}
	return s.count
}
