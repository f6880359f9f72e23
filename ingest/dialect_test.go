package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/row"
)

func TestQuotesAndSkippedLines(t *testing.T) {
	type o = ingest.Options
	const spanning = "k\tv\n1\t\"a\n2\tb\"\n"
	checkAll(t, []example{
		{"a backslash", "k,v\n1,\"a\\\"b\\\\\\c\"\n", o{Escape: `\`}, `k,v / 1,"a\"b\\\\c"`},
		{"a backslash that is not named", "k,v\n1,\"a\\\"b\"\n", none, `!pass --escape '\'`},
		{"apostrophes", "k,v\n'1','it''s, \"x\"'\n2,''\n", o{Quote: "'"}, `k,v / 1,"it's, \"x\"" / 2,""`},
		{"apostrophes that are not named", "k,v\n1,'a,b'\n", none, `!pass --quote "'"`},
		{"tabs with a quote over whole rows", spanning, none, "!line 2: a quoted cell spans lines"},
		{"the same with no quoting", spanning, o{Quote: "none"}, `k,v / 1,"\"a" / 2,"b\""`},
		{"the same with quoting", spanning, o{Quote: `"`}, `k,v / 1,"a\n2\tb"`},
		{"tabs with a line break in a cell", "k\tv\n1\t\"a\nb\"\n", none, `k,v / 1,"a\nb"`},
		{"a stray quote", "k\tv\n1\t\"a\n2\tb\n", none, "!never closed; if quotes are data, pass --quote none"},
		{"a quote that is cut off", "k,v\n1,\"a", none, "!may be cut off"},
		{"a trailer", "k,v\n1,a\nend\nof file\n\n", none, "!line 3: 1 cell, but the header has 2; if a trailer starts here, pass --skip-footer 2"},
		{"both ends", "a,b,c\r\n\r\nk,v\r\n1,a\r\nend\r\nof file\r\n\r\n", o{Skip: 2, SkipFooter: 2}, "k,v / 1,a"},
		{"lines keep their numbers", "a,b,c\nk,v\n1,a,b\n", o{Skip: 1}, "!line 3: 3 cells"},
		{"a long first line", strings.Repeat("x,", 1<<17) + "\nk\n1\n", o{Skip: 1}, "k / 1"},
		{"JSON Lines", "# made today\n{\"k\":1}\n# end\n", o{Skip: 1, SkipFooter: 1}, "k / 1"},
		{"a sheet", workbook(t, [][]any{{"a", "b", "c"}, {"k", "v"}, {1, "a"}, {"sum", 1, 2}}), o{Skip: 1, SkipFooter: 1}, "k,v / 1,a"},
		{"too many at the start", "k\n1\n", o{Skip: 3}, "!--skip leaves out"},
		{"too many at the end", "k\n1\n", o{SkipFooter: 2}, "!--skip-footer leaves out"},
		{"bcp's empty string", "1\t\x00\n2\ta\x00\n", o{NoHeader: true}, `1,2 / 1,"" / 2,"a\x00"`},
	})
}

func TestEveryDialectReadsBackWhatItWrote(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		quote := rapid.SampledFrom([]string{`"`, "'", "none"}).Draw(r, "quote")
		escape, letters := rapid.SampledFrom([]string{"", `\`}).Draw(r, "escape"), "aaaa\"'\\,\n"
		inside := strings.NewReplacer(quote, quote+quote)
		switch {
		case quote == "none":
			escape, letters = "", letters[:7]
		case escape != "":
			inside = strings.NewReplacer(quote, escape+quote, escape, escape+escape)
		}
		cell := rapid.StringOfN(rapid.RuneFrom([]rune(letters)), 1, 40, -1)
		dump, want := "k,v\n", "k,v"
		for i, v := range rapid.SliceOf(cell).Draw(r, "cells") {
			want += " / " + row.Of(fmt.Sprint(i), v).String()
			if quote != "none" && (strings.ContainsAny(v, ",\n"+quote) || i%2 == 0) {
				v = quote + inside.Replace(v) + quote
			}
			dump += fmt.Sprint(i, ",", v, "\n")
		}
		got, err := read(t, "-", ingest.Options{Quote: quote, Escape: escape, Stdin: strings.NewReader(dump)})
		if err != nil || got != want {
			r.Fatalf("%q gave %s, %v", dump, got, err)
		}
	})
}

func TestSpoolsOfFailedExportsAreRefused(t *testing.T) {
	sqlplus, sqlcmd := ingest.Options{Format: "sqlplus"}, ingest.Options{Format: "sqlcmd"}
	const start = "k    v\n---- ----\n1    a\n"
	checkAll(t, []example{
		{"an error", start + "ERROR:\nORA-01555: snapshot too old\n", sqlplus, "!line 4: the export failed"},
		{"an error above", "SP2-0158: unknown SET option\n\n" + start, sqlplus, "!line 1: the export failed"},
		{"a message", start + "Msg 8134, Level 16, State 1\n", sqlcmd, "!the export failed"},
		{"an error in one column of CSV", "k\n1\nORA-01555: snapshot too old\n", none, "!the export failed"},
		{"another count", start + "\n2 rows selected.\n", sqlplus, "!it has 1 row, but its last line counts 2"},
		{"a count in German", start + "\n1 Zeile ausgewählt.\n\n", sqlplus, "k,v / 1,a"},
		{"another count in German", start + "\n(3 Zeilen betroffen)\n", sqlcmd, "!counts 3"},
		{"a number too wide", start + "2    ####\n", sqlplus, "!SET NUMWIDTH"},
		{"text cut short", "k v\n- " + strings.Repeat("-", 256) + "\n1 " + strings.Repeat("é", 256) + "\n", sqlcmd, "!-y 0"},
	})
}
