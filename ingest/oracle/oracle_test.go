package oracle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/ingest/oracle"
	"github.com/keydiff/keydiff/internal/testing/wire"
)

const stamp = "\x78\x7c\x01\x1f\x0a\x06\x08" // 2024-01-31 09:05:07

// read returns the one cell of a table, and the statements that the server got.
func read(t *testing.T, charset int64, name string, table wire.TNSTable) (string, []string) {
	server := wire.Oracle(t, charset, func(query string) wire.TNSTable {
		switch {
		case strings.Contains(query, "SYSTIMESTAMP"):
			return wire.TNSTable{Columns: []wire.TNSColumn{{Name: "T", Type: 181, Scale: 6}}, Rows: [][]string{{stamp + wire.Big(0, 4) + "\x14\x3c"}}}
		case strings.Contains(query, "1 = 0"):
			return wire.TNSTable{Columns: table.Columns}
		}
		return table
	})
	return wire.Read(oracle.Open(t.Context(), "oracle://me:secret@"+server.Host+"/shop#"+name, oracle.Options{})), server.Statements()
}

func TestColumnsKeepTheirValuesOrAreRefusedByName(t *testing.T) {
	type column = wire.TNSColumn
	interval := wire.Big(1<<31+1, 4) + "\x3e\x3f\x40" + wire.Big(1<<31+500_000_000, 4)
	for _, c := range []struct {
		column
		cell, want string
	}{
		{column{Type: 2, Precision: 10}, "\xc1\x02", "C int64 1"},
		{column{Type: 2, Precision: 10, Scale: 2}, "\xc1\x0d\x33", "C decimal(10, 2) 12.5"},
		{column{Type: 2, Precision: 38}, "\xc1\x02", "C decimal(38, 0) 1"},
		{column{Type: 2, Scale: -127}, "\xc1\x0d\x33", "C utf8 12.5"},
		{column{Type: 12}, stamp, "C timestamp[us] 2024-01-31 09:05:07"},
		{column{Type: 180, Scale: 6}, stamp + wire.Big(123456000, 4), "C timestamp[us] 2024-01-31 09:05:07.123456"},
		{column{Type: 180, Scale: 9}, stamp + wire.Big(123456789, 4), "C utf8 2024-01-31 09:05:07.123456789"},
		{column{Type: 181, Scale: 6}, stamp + wire.Big(0, 4) + "\x19\x5a", "C timestamp[us, tz=UTC] 2024-01-31 09:05:07Z"},
		{column{Type: 183, Precision: 2, Scale: 6}, interval, "C utf8 +01 02:03:04.500000"},
		{column{Type: 96}, "ab?  ", "C utf8 ab?"},
		{column{Type: 23}, "\x00\xff", `C binary \x00ff`},
		{column{Type: 183, Precision: 2, Scale: 9}, interval, `"C" is an INTERVAL`},
		{column{Type: 231, Scale: 6}, stamp, `"C" is a TIMESTAMP WITH LOCAL TIME ZONE`},
		{column{Type: 109, Object: "SDO_GEOMETRY"}, "", "SDO_GEOMETRY"},
		{column{Type: 109, Object: "XMLTYPE"}, "", "XMLTYPE"},
	} {
		c.Name = "C"
		got, _ := read(t, wire.AL32UTF8, "t", wire.TNSTable{Columns: []column{c.column}, Rows: [][]string{{c.cell}}})
		if got != c.want && (strings.HasPrefix(c.want, "C ") || !strings.Contains(got, c.want)) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func names(name string) wire.TNSTable {
	return wire.TNSTable{Columns: []wire.TNSColumn{{Name: "NAME", Type: 1}}, Rows: [][]string{{name}}}
}

func TestEightBitTextInASevenBitDatabaseIsRefused(t *testing.T) {
	for name, want := range map[string]string{"Miller": "NAME utf8 Miller", "M\xfcller": "US7ASCII"} {
		if got, _ := read(t, wire.US7ASCII, "t", names(name)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAFetchThatFailsIsAnError(t *testing.T) {
	table := names("a")
	table.Failure = "ORA-01555: snapshot too old"
	if got, _ := read(t, wire.AL32UTF8, "t", table); !strings.Contains(got, table.Failure) {
		t.Errorf("got %s", got)
	}
}

func TestOnlyPlainPartsOfANameGoToUpperCase(t *testing.T) {
	if _, sent := read(t, wire.AL32UTF8, `hr."People"`, names("a")); !slices.Contains(sent, `SELECT * FROM "HR"."People"`) {
		t.Errorf("the server got %q", sent)
	}
}
