package model

import (
	"fmt"
	"strings"
)

// source is a way to give keydiff a dump. A scenario keeps to one, since a list
// knows its source's types.
type source struct {
	// typed reports whether it gives a column's cells as values, and not as text.
	typed func(*column) bool
	// needsRows is set if an empty dump would have no columns.
	needsRows bool
	isTable   bool
	// draw gives a run its source, and the files or SQL that hold the dump.
	draw func(s *scenario, r *run)
}

var sources = []weighted[source]{
	{8, source{typed: noTypes, draw: fileSource(csvFormat)}},
	{1, source{typed: noTypes, draw: oddCSVSource}},
	{1, source{typed: noTypes, draw: workbookSource}},
	{3, source{typed: bareInJSON, needsRows: true, draw: fileSource(jsonlFormat)}},
	{2, source{typed: allTypes, draw: fileSource(parquetFormat)}},
	{1, source{typed: allTypes, draw: fileSource(arrowFormat)}},
	{3, source{typed: allTypes, isTable: true, draw: tableSource}},
}

func noTypes(*column) bool    { return false }
func allTypes(c *column) bool { return c.kind != textKind }

// dumpColumns may come in any order, except that digests in a table depend on it.
func (s *scenario) dumpColumns() []*column {
	if !s.hashColumn && s.chance(20) {
		return shuffled(s.dice, s.columns)
	}
	return s.columns
}

// fileSource gives a file, plain or in gzip, a folder of parts, or standard input.
func fileSource(f format) func(*scenario, *run) {
	return func(s *scenario, r *run) {
		columns := s.dumpColumns()
		encode := func(rows []record) func() ([]byte, error) {
			return func() ([]byte, error) { return f.encode(columns, rows) }
		}
		r.source = r.name + "." + f.name
		switch way := s.IntN(10); {
		case way == 0:
			r.source += ".gz"
			r.files[r.source] = func() ([]byte, error) { return compress(f.encode(columns, r.dump)) }
		case way == 1:
			r.files[r.source] = encode(r.dump)
			r.stdin, r.source = r.source, "-"
			r.flags.set("--format", f.name)
		case way == 2 && len(r.dump) > 7:
			r.source = r.name + "/"
			r.files[r.source+"part-0."+f.name] = encode(r.dump[:4])
			r.files[r.source+"part-1."+f.name] = encode(r.dump[4:])
		default:
			r.files[r.source] = encode(r.dump)
		}
	}
}

func oddCSVSource(s *scenario, r *run) {
	columns := s.dumpColumns()
	r.source = r.name + ".txt"
	r.files[r.source] = func() ([]byte, error) { return toUTF16(encodeDelimited("^", columns, r.dump)) }
	r.flags.set("--delimiter", "^")
	r.flags.set("--encoding", "utf-16le")
}

func workbookSource(s *scenario, r *run) {
	columns := s.dumpColumns()
	r.source = r.name + ".xlsx"
	r.files[r.source] = func() ([]byte, error) { return encodeWorkbook("dump", columns, r.dump) }
	r.flags.set("--sheet", "dump")
}

func (src source) setup(s *scenario) []string {
	if !src.isTable {
		return nil
	}
	definitions := each(s.columns, func(c *column) string { return c.name + " " + c.kind.wide[s.db.Scheme] })
	return []string{"CREATE TABLE src (" + strings.Join(definitions, ", ") + ")"}
}

func tableSource(s *scenario, r *run) {
	if s.since != nil {
		s.markTouched(r)
	}
	r.sql = append(r.sql, "DELETE FROM src")
	if len(r.dump) > 0 {
		r.sql = append(r.sql, insert("src", names(s.columns), s.columns, r.dump))
	}
	r.source = s.db.URL + "#src"
	if s.since == nil && s.chance(30) {
		r.source = s.db.URL
		r.flags.set("--query", "SELECT * FROM src")
	}
}

// markTouched raises the --since-column of the keys that differ from the last run's.
// No row shows that a key has gone, so that calls for a full comparison.
func (s *scenario) markTouched(r *run) {
	others := filter(s.columns, func(c *column) bool { return c != s.since })
	keyOf := func(row record) string { return row.spell(s.key) + row[scopeName] }
	spell := func(rows []record) []string { return each(rows, func(row record) string { return row.spell(others) }) }
	var before map[string][]record
	if len(s.runs) > 0 {
		before = groupBy(s.runs[len(s.runs)-1].dump, keyOf)
	}
	now := groupBy(r.dump, keyOf)
	for i, row := range r.dump {
		mark := fmt.Sprint(len(s.runs))
		if old := before[keyOf(row)]; sameItems(spell(old), spell(now[keyOf(row)])) {
			mark = old[0][s.since.name]
		}
		r.dump[i] = row.with(s.since.name, mark)
	}
	for key := range before {
		s.lostKeys = s.lostKeys || now[key] == nil
	}
	if s.lostKeys { // a rejected delete may wait for any number of runs
		r.flags.set("--full-every", "0")
	}
}
