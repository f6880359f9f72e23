package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// kind is a type of column.
type kind struct {
	// name is the one that --type takes.
	name string
	// narrow is its SQL type in the target and wide in a source table, by scheme.
	narrow, wide map[string]string
	arrow        arrow.DataType
	// bare values have no quotes in SQL and JSON.
	bare bool
	// value returns the canonical spelling of the nth value.
	value func(n int) string
	// canonical returns any other text as it is.
	canonical func(text string) string
	// spellings returns other ways to write a canonical value.
	spellings func(value string) []string
	// unfit is a value that the narrow type cannot hold, except in SQLite.
	unfit string
}

func byScheme(postgres, mysql, sqlite string) map[string]string {
	return map[string]string{"postgres": postgres, "mysql": mysql, "sqlite": sqlite}
}

var (
	textKind = &kind{
		name: "text", narrow: byScheme("varchar(20)", "varchar(20)", "TEXT"), wide: byScheme("text", "varchar(60)", "TEXT"),
		arrow: arrow.BinaryTypes.String, value: nthText, canonical: func(text string) string { return text },
		unfit: "more than twenty characters",
	}
	intKind = &kind{
		name: "int", narrow: byScheme("integer", "int", "INTEGER"), wide: byScheme("bigint", "bigint", "INTEGER"),
		arrow: arrow.PrimitiveTypes.Int64, bare: true, value: strconv.Itoa, canonical: canonicalNumber,
		spellings: func(v string) []string { return []string{"00" + v, "+" + v, v + ".0"} },
		unfit:     "99999999999",
	}
	decimalKind = &kind{
		name: "decimal", narrow: byScheme("numeric(8,2)", "decimal(8,2)", "NUMERIC"), wide: byScheme("numeric(12,3)", "decimal(12,3)", "NUMERIC"),
		arrow: &arrow.Decimal128Type{Precision: 12, Scale: 3}, bare: true, value: nthQuarter, canonical: canonicalNumber,
		spellings: fractionSpellings, unfit: "1.005",
	}
	floatKind = &kind{
		name: "float", narrow: byScheme("double precision", "double", "REAL"), wide: byScheme("double precision", "double", "REAL"),
		arrow: arrow.PrimitiveTypes.Float64, bare: true, canonical: canonicalNumber, spellings: fractionSpellings,
		value: func(n int) string { return formatNumber(float64(n) / 10) },
	}
	boolKind = &kind{
		name: "bool", narrow: byScheme("boolean", "boolean", "BOOLEAN"), wide: byScheme("boolean", "boolean", "BOOLEAN"),
		arrow: arrow.FixedWidthTypes.Boolean, bare: true, canonical: canonicalBool,
		value:     func(n int) string { return strconv.FormatBool(n%2 == 1) },
		spellings: func(v string) []string { return []string{v[:1], strings.ToUpper(v)} },
	}
	dateKind = &kind{
		name: "date", narrow: byScheme("date", "date", "TEXT"), wide: byScheme("date", "date", "TEXT"),
		arrow: arrow.FixedWidthTypes.Date32, canonical: canonicalTime(time.DateOnly, "2006/01/02", "20060102"),
		value: func(n int) string { return epoch.AddDate(0, 0, n).Format(time.DateOnly) },
		spellings: func(v string) []string {
			return []string{strings.ReplaceAll(v, "-", "/"), strings.ReplaceAll(v, "-", "")}
		},
	}
	timestampKind = &kind{
		name: "timestamp", narrow: byScheme("timestamp(0)", "datetime", "TEXT"), wide: byScheme("timestamp", "datetime(6)", "TEXT"),
		arrow:     &arrow.TimestampType{Unit: arrow.Microsecond},
		canonical: canonicalTime(time.DateTime+".999999", "2006-01-02T15:04:05", time.RFC3339, time.DateTime+"Z"),
		value:     func(n int) string { return epoch.Add(time.Duration(n) * 7 * time.Hour).Format(time.DateTime) },
		spellings: func(v string) []string { return []string{strings.Replace(v, " ", "T", 1)} },
		unfit:     "2024-01-31 09:05:00.25",
	}

	// keyKinds have enough values for keys and unique columns.
	keyKinds = []*kind{textKind, textKind, textKind, intKind, intKind, intKind, decimalKind, dateKind, timestampKind}
	allKinds = []*kind{textKind, textKind, intKind, decimalKind, floatKind, boolKind, dateKind, timestampKind}

	epoch = time.Date(2024, time.February, 25, 9, 5, 0, 0, time.UTC)
)

// nthText gives awkward text, and twins that differ only as a collation or a rule
// may ignore.
func nthText(n int) string {
	switch {
	case n == 0:
		return ""
	case n%8 == 3:
		return strings.ToUpper(nthText(n - 1))
	case n%8 == 7:
		return nthText(n-1) + " "
	}
	shapes := []string{"a%d", "b%d", "it's %d", "é%d😀", `c\%d`, `d,"%d"`, "e\n%d", "f%%_%d", "g%d"}
	return fmt.Sprintf(shapes[n%len(shapes)], n)
}

func nthQuarter(n int) string { return formatNumber(float64(n) / 4) }

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func fractionSpellings(v string) []string {
	if strings.Contains(v, ".") {
		return []string{"+" + v, v + "0"}
	}
	return []string{"+" + v, v + ".00"}
}

// canonicalNumber is exact for the model's numbers, which have few digits.
func canonicalNumber(text string) string {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return text
	}
	return formatNumber(v)
}

func canonicalBool(text string) string {
	v, err := strconv.ParseBool(text)
	if err != nil {
		return text
	}
	return strconv.FormatBool(v)
}

// canonicalTime reads any of the layouts, and writes the first.
func canonicalTime(layouts ...string) func(string) string {
	return func(text string) string {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, text); err == nil {
				return t.Format(layouts[0])
			}
		}
		return text
	}
}
