//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/keydiff/keydiff/internal/bench/workload"
)

// repackings make a format from another, with a script that reads $1 and writes $2.
var repackings = map[string]struct{ from, script string }{
	"json":    {"jsonl", `{ echo '['; sed '$!s/$/,/' "$1"; echo ']'; } >"$2"`},
	"escaped": {"csv", `duckdb -c "COPY (FROM read_csv('$1', all_varchar=true)) TO '$2' (FORMAT csv, ESCAPE '\\')"`},
	"zip":     {"csv", `python3 -m zipfile -c "$2" "$1"`},
	"tar":     {"csv", `tar -cf "$2" "$1"`},
	"tgz":     {"csv", `tar -cf - "$1" | gzip -1 >"$2"`},
	"xz":      {"csv", `xz -1 -T0 -c "$1" >"$2"`},
}

// readers times each at two sizes, so that a cost that grows faster than the dump shows.
func (r *runner) readers() {
	for _, rows := range []int64{r.rows / 20, r.rows / 2} {
		flat := r.input("flat").sized(rows)
		name := func(format string) string { return format + ", " + workload.Rows(rows).String() }
		r.time(name("JSON array"), job{input: flat.as("json")}, r.faster(anyLead, flat.as("json")))
		r.time(name("Delta Lake"), job{input: flat.as("delta")}, r.faster(anyLead, flat.as("parquet")))
		quoted := r.input("quoted").sized(rows).as("escaped")
		r.time(name("`--escape`"), job{input: quoted, rules: []string{"--escape", `\`}}, r.faster(anyLead, quoted))
		for _, format := range []string{"zip", "tar", "tgz", "xz"} {
			if in := flat.as(format); format == "xz" {
				r.time(format+", "+workload.Rows(rows/5).String(), job{input: in.sized(rows / 5)})
			} else {
				r.time(name(format), job{input: in})
			}
		}
	}
}

// repack writes one side in a format that is made from another, and reports whether it is one.
func (r *runner) repack(in input, side workload.Side, path string) (bool, error) {
	how, known := repackings[in.format]
	if in.format == "delta" {
		how.from = "parquet"
	} else if !known {
		return false, nil
	}
	from, err := r.file(in.as(how.from), side)
	if err != nil {
		return true, err
	}
	if in.format == "delta" {
		return true, writeDelta(in, side, path, from)
	}
	cmd := r.command("sh", "-c", how.script, "sh", filepath.Base(from), filepath.Base(path))
	cmd.Dir = r.inputs()
	_, err = execute(cmd)
	return true, err
}

// writeDelta makes a table of one Parquet file, which supplies the types.
func writeDelta(in input, side workload.Side, dir, parquet string) error {
	pair, err := in.pair()
	if err != nil {
		return err
	}
	var fields []map[string]string
	for _, name := range pair.Columns(side) {
		fields = append(fields, map[string]string{"name": name})
	}
	schema, err := json.Marshal(map[string]any{"fields": fields})
	commit := fmt.Appendf(nil, `{"protocol":{}} {"metaData":{"schemaString":%q}} {"add":{"path":"0.parquet"}}`, schema)
	log := filepath.Join(dir, "_delta_log")
	return errors.Join(err, os.MkdirAll(log, 0o755), os.Link(parquet, filepath.Join(dir, "0.parquet")),
		os.WriteFile(filepath.Join(log, "00000000000000000000.json"), commit, 0o644))
}
