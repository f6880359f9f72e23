package parquetscan

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"github.com/keydiff/keydiff/ingest/internal/reshape"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/value"
)

// Spark 2 counts the days before this one in the Julian calendar, and so does a later
// Spark in its LEGACY mode.
const gregorianStart = "1582-10-15"

var (
	errJulian = errors.New("Spark wrote it in the Julian calendar, in which only a plain date of our era before " + gregorianStart + //nolint:staticcheck // a name
		" can be read; write the file again with Spark 3 or later and its CORRECTED rebase modes")
	oldSpark    = regexp.MustCompile(`^[012]\.`)
	nestedEarly = regexp.MustCompile(`"(-\d+|0\d{3}|1[0-4]\d\d|15[0-7]\d|158[0-2])-\d\d-\d\d[" ]`)
)

// calendars reports whether a file's dates and timestamps, and its INT96 ones, are Julian.
func calendars(meta *fileMeta) (julian, julianInt96 bool) {
	for _, p := range meta.Pairs {
		switch p.Key {
		case "org.apache.spark.legacyDateTime":
			julian = true
		case "org.apache.spark.legacyINT96":
			julianInt96 = true
		case "org.apache.spark.version":
			julian = julian || oldSpark.MatchString(p.Value)
			julianInt96 = julianInt96 || oldSpark.MatchString(p.Value) || bytes.HasPrefix([]byte(p.Value), []byte("3.0."))
		case "org.apache.spark.sql.parquet.row.metadata": // Spark named its version from 2.4 on
			unversioned := !meta.has("org.apache.spark.version")
			julian, julianInt96 = julian || unversioned, julianInt96 || unversioned
		}
	}
	return julian, julianInt96
}

func (m *fileMeta) has(key string) bool {
	for _, p := range m.Pairs {
		if p.Key == key {
			return true
		}
	}
	return false
}

// withCalendar returns the source with any Julian dates as Spark would show them.
func (s *source) withCalendar(meta *fileMeta, leaves []*node) feed.Source {
	julian, julianInt96 := calendars(meta)
	columns, changed := make([]reshape.Column, len(s.columns)), false
	for i, c := range s.columns {
		columns[i].From = i
		for _, leaf := range leaves[c.first:c.end] {
			id := leaf.field.Type.ID()
			if leaf.physical == format.Int96 && julianInt96 || leaf.physical != format.Int96 && julian && (id == arrow.DATE32 || id == arrow.TIMESTAMP) {
				columns[i].Convert, changed = julianReader(c.field), true
			}
		}
	}
	if !changed {
		return s
	}
	return reshape.New(s, s.schema, columns)
}

func julianReader(f arrow.Field) func(dst, cell []byte) ([]byte, error) {
	kind := value.KindOf(f)
	return func(dst, cell []byte) ([]byte, error) {
		early := string(cell[:min(len(cell), len(gregorianStart))]) < gregorianStart && string(cell) != "-infinity"
		if kind == value.JSON {
			early = nestedEarly.Match(cell)
		}
		if !early {
			return append(dst, cell...), nil
		}
		if day, err := time.Parse(time.DateOnly, string(cell)); err == nil && kind == value.Date {
			return appendJulian(dst, day), nil
		}
		return dst, fmt.Errorf("column %q holds %.60q: %w", f.Name, cell, errJulian)
	}
}

// appendJulian appends the date that a day has in the Julian calendar. Like Spark, it takes
// a 29 February that the Gregorian calendar lacks for 1 March.
func appendJulian(dst []byte, day time.Time) []byte {
	const daysBeforeUnix = 2440588 + 32082 // from 1 March 4801 BC
	days := int(day.Unix()/(24*60*60)) + daysBeforeUnix
	years := (4*days + 3) / 1461
	inYear := days - 1461*years/4
	months := (5*inYear + 2) / 153
	date := time.Date(years-4800, time.March+time.Month(months), inYear-(153*months+2)/5+1, 0, 0, 0, 0, time.UTC)
	return date.AppendFormat(dst, time.DateOnly)
}
