package sqlserver_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest/sqlserver"
	"github.com/keydiff/keydiff/internal/testing/wire"
)

type columns = []wire.TDSColumn

func one(text string) string {
	return wire.TDSResult(columns{{Type: wire.TDSText}}, wire.TDSString(text)) + wire.TDSDone
}

// serve answers the query for the rows with them and then with end.
func serve(t *testing.T, table columns, end string, rows ...string) (*wire.Server, string) {
	server := wire.SQLServer(t, func(query string) string {
		switch {
		case strings.Contains(query, "snapshot_isolation_state"), strings.Contains(query, "@@SERVERNAME"):
			return one("1")
		case strings.Contains(query, "FMTONLY"):
			return wire.TDSMore + wire.TDSResult(table) + wire.TDSMore + wire.TDSDone
		case strings.HasPrefix(query, "SELECT max("):
			return one("2001")
		case strings.HasPrefix(query, "SELECT count("):
			return wire.TDSResult(columns{{Type: wire.TDSText}, {Type: wire.TDSText}}, wire.TDSString("1")+wire.TDSString("0")) + wire.TDSDone
		}
		return wire.TDSResult(table, rows...) + end
	})
	return server, "sqlserver://me:secret@" + server.Host
}

func TestTypesKeepTheirValues(t *testing.T) {
	const day = "\x63\x46\x0b" // 2024-01-31
	clock := wire.Little((23*3600+30*60)*1e7+1, 5)
	var table columns
	var cells string
	var want []string
	for _, c := range [][4]string{
		{"int", wire.TDSInt, wire.Little(-5, 4), "int32 -5"},
		{"guid", "\x24\x10", "\xff\x19\x96\x6f\x86\x8b\x11\xd0\xb4\x2d\x00\xc0\x4f\xc9\x64\xff", "utf8 6f9619ff-8b86-d011-b42d-00c04fc964ff"},
		{"money", "\x6e\x04", wire.Little(-5, 4), "decimal(19, 4) -0.0005"},
		{"decimal", "\x6a\x05\x09\x02", "\x01" + wire.Little(1250, 4), "decimal(9, 2) 12.50"},
		{"real", "\x6d\x04", "\xcd\xcc\xcc\x3d", "float32 0.1"},
		{"bit", "\x68\x01", "\x01", "bool true"},
		{"date", "\x28", day, "date32 2024-01-31"},
		{"offset", "\x2b\x07", clock + day + wire.Little(330, 2), "utf8 2024-01-31 23:30:00.0000001Z"},
	} {
		table, cells, want = append(table, wire.TDSColumn{Name: c[0], Type: c[1]}), cells+wire.Sized(c[2]), append(want, c[0]+" "+c[3])
	}
	_, url := serve(t, table, wire.TDSDone, cells)
	if diff := cmp.Diff(strings.Join(want, "\n"), wire.Read(sqlserver.Open(t.Context(), url+"#dbo.t", sqlserver.Options{}))); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCannotBeReadWholeIsRefusedByName(t *testing.T) {
	ids := columns{{Name: "id", Type: wire.TDSInt}}
	for _, c := range []struct {
		table            columns
		end, rest, query string
		want             string
	}{
		{ids, wire.TDSError("deadlock victim"), "#t", "", "deadlock victim"},
		{ids, wire.TDSMore + one("Divide by zero"), "#t", "", "a second result"},
		{ids, "", "#t", "", "sqlserver://"},
		{columns{{Name: "v", Type: "\x62" + wire.Little(8009, 4)}}, wire.TDSDone, "#t", "", `"v" is a sql_variant`},
		{ids, wire.TDSDone, "/sales#t", "", "?database="},
		{ids, wire.TDSDone, "?GUID+conversion=true#t", "", "guid conversion"},
		{ids, wire.TDSDone, "?timezone=Europe/Oslo#t", "", "timezone"},
		{ids, wire.TDSDone, "", "-- all\n;WITH a AS (SELECT 1 id) SELECT * FROM a", "no WITH"},
		{ids, wire.TDSDone, "", "SELECT * FROM t ORDER BY abs(id)", "no bare ORDER BY"},
	} {
		_, url := serve(t, c.table, c.end, wire.Sized(wire.Little(1, 4)))
		o := sqlserver.Options{Query: c.query}
		if c.query != "" {
			o.SinceColumn = "id"
		}
		if got := wire.Read(sqlserver.Open(t.Context(), url+c.rest, o)); !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestARowVersionIsACursor(t *testing.T) {
	server, url := serve(t, columns{{Name: "id", Type: wire.TDSInt}, {Name: "rv", Type: "\xad\x08\x00"}}, wire.TDSDone)
	src, err := sqlserver.Open(t.Context(), url+"#t", sqlserver.Options{SinceColumn: "rv"})
	if err != nil {
		t.Fatal(err)
	}
	defer src.Release()
	cutoff, err := src.(engine.IncrementalSource).Cutoff(t.Context())
	if err == nil {
		err = src.(engine.IncrementalSource).Narrow(t.Context(), []string{"id"}, cutoff.Value)
	}
	sent := strings.Join(server.Statements(), "\n")
	if err != nil || !strings.Contains(sent, "[rv] < MIN_ACTIVE_ROWVERSION()") || !strings.Contains(sent, "[rv] >= CAST(CAST(1001 AS bigint) AS binary(8))") {
		t.Errorf("%v, after\n%s", err, sent)
	}
}
