package model

import (
	"cmp"
	"fmt"
	"slices"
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
	{1, source{typed: noTypes, draw: wrappedCSVSource}},
	{1, source{typed: noTypes, draw: workbookSource}},
	{3, source{typed: bareInJSON, needsRows: true, draw: objectsSource}},
	{1, source{typed: allTypes, draw: deltaSource}},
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

// fileSource gives a file, plain or compressed, parts in a folder or an archive, or
// standard input.
func fileSource(f format) func(*scenario, *run) {
	return func(s *scenario, r *run) {
		columns := s.dumpColumns()
		encode := func(rows []record) func() ([]byte, error) {
			return func() ([]byte, error) { return f.encode(columns, rows) }
		}
		parts := map[string]func() ([]byte, error){"a/part-0." + f.name: encode(r.dump)}
		if len(r.dump) > 7 {
			parts = map[string]func() ([]byte, error){"a/part-0." + f.name: encode(r.dump[:4]), "b/c/part-1." + f.name: encode(r.dump[4:])}
		}
		r.source = r.name + "." + f.name
		switch way := s.IntN(12); {
		case way == 0 || r.unfinished:
			r.source = r.name + pick(s.dice, "/", "/**/part-*")
			for name, part := range parts {
				r.files[r.name+"/"+name] = part
			}
			s.leaveUnfinished(r)
		case way == 1:
			c := pick(s.dice, codecs...)
			r.source += c.extension
			r.files[r.source] = func() ([]byte, error) { return c.compress(f.encode(columns, r.dump)) }
		case way == 2:
			r.files[r.source] = encode(r.dump)
			r.stdin, r.source = r.source, "-"
			r.flags.set("--format", f.name)
		case way == 3:
			a := pick(s.dice, archives...)
			parts["README"] = func() ([]byte, error) { return []byte("no part"), nil }
			r.files[r.name+a.extension] = func() ([]byte, error) { return a.pack(parts) }
			r.source = r.name + a.extension + "#**/part-*"
		default:
			r.files[r.source] = encode(r.dump)
		}
	}
}

// leaveUnfinished puts a job's temporary folder beside a run's parts, if the run asks for that.
func (s *scenario) leaveUnfinished(r *run) {
	if !r.unfinished {
		return
	}
	r.files[r.name+"/_temporary/0/part-9"] = func() ([]byte, error) { return []byte("half"), nil }
	r.refused = s.chance(60)
	if !r.refused {
		r.flags = append(r.flags, "--allow=unfinished")
	}
}

// wrappedCSVSource has other quotes, and lines above and below the table.
func wrappedCSVSource(s *scenario, r *run) {
	columns := s.dumpColumns()
	r.source = r.name + ".csv"
	r.files[r.source] = func() ([]byte, error) {
		quote := func(cell string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(cell) + "'" }
		return slices.Concat([]byte("a,b,c,d,e,f,g,h,i,j,k,l\n"), encodeQuoted(",", quote, columns, r.dump), []byte("end\nof file\n")), nil
	}
	r.flags = append(r.flags, "--quote='", `--escape=\`, "--skip=1", "--skip-footer=2")
}

// objectsSource gives JSON in any framing. Once a list knows the columns, the objects may
// leave out their NULLs, and on some nights they give their numbers as strings.
func objectsSource(s *scenario, r *run) {
	known := s.listed && len(s.due) == 0
	columns, sparse := s.dumpColumns(), known && s.chance(50)
	if known && s.chance(40) {
		columns = each(columns, func(c *column) *column {
			text := *c
			text.typedInSource = false
			return &text
		})
	}
	omits := func(c *column) bool { return sparse && !c.ignored && !slices.Contains(names(s.key), c.name) }
	framing := pick(s.dice, [4]string{"", "\n", "\n", ""}, [4]string{"[", ",", "]", ""}, [4]string{`{"n":[1],"a":{"b":[` + "\n", ",\n", "]}}", "#a.b"})
	r.files[r.name+".json"] = func() ([]byte, error) {
		return []byte(framing[0] + strings.Join(encodeObjects(columns, r.dump, omits), framing[1]) + framing[2]), nil
	}
	r.source = r.name + ".json" + framing[3]
}

// deltaSource gives a Delta Lake table in which one file has superseded another.
func deltaSource(s *scenario, r *run) {
	columns, superseded := s.dumpColumns(), []record{s.newRow()}
	r.source = r.name
	r.files[r.name+"/0.parquet"] = func() ([]byte, error) { return encodeParquet(columns, superseded) }
	r.files[r.name+"/1.parquet"] = func() ([]byte, error) { return encodeParquet(columns, r.dump) }
	fields := each(columns, func(c *column) string {
		return fmt.Sprintf(`{"name":%q,"type":%q}`, c.name, cmp.Or(map[*kind]string{textKind: "string", intKind: "long", boolKind: "boolean"}[c.kind], c.kind.name))
	})
	for version, commit := range []string{
		fmt.Sprintf(`{"protocol":{"minReaderVersion":1}} {"metaData":{"schemaString":%q}} {"add":{"path":"0.parquet"}}`, `{"fields":[`+strings.Join(fields, ",")+"]}"),
		`{"add":{"path":"1.parquet"}} {"remove":{"path":"0.parquet"}}`,
	} {
		r.files[fmt.Sprintf("%s/_delta_log/%020d.json", r.name, version)] = func() ([]byte, error) { return []byte(commit), nil }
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
	if s.chance(50) {
		r.flags.set("--sheet", "dump")
	} else {
		r.source += "#dump"
	}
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
