package model

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keydiff/keydiff/internal/testing/command"
	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// settings are drawn once for a scenario, in this order. One that does not suit the
// scenario does nothing.
var settings = []struct {
	percent int
	draw    func(s *scenario)
}{
	{100, func(s *scenario) { s.remembered.set("--key", strings.Join(names(s.key), ",")) }},
	{20, func(s *scenario) {
		s.rules.trim = true
		s.remembered.set("--trim", "true")
	}},
	{25, func(s *scenario) {
		s.rules.ignoreCase = true
		s.remembered.set("--ignore-case", "true")
	}},
	{15, func(s *scenario) {
		s.rules.nullText = true
		s.remembered.set("--null", nullText)
	}},
	{15, func(s *scenario) {
		s.rules.emptyIsNull = true
		s.remembered.set("--empty-is-null", "true")
	}},
	{10, func(s *scenario) {
		s.rules.where = true
		s.remembered.set("--where", fmt.Sprint("qty != ", quantityLimit-1))
	}},
	{10, func(s *scenario) {
		s.rules.tombstones = true
		s.remembered.set("--deleted-when", fmt.Sprint("qty == ", quantityLimit-2))
	}},
	{35, func(s *scenario) {
		for _, c := range s.columns {
			if c.kind != textKind && !c.typedInSource && s.chance(70) {
				c.declared = true
				s.remembered = append(s.remembered, "--type="+c.name+"="+c.kind.name)
			}
		}
	}},
	{15, func(s *scenario) {
		if s.table != nil {
			c := pick(s.dice, s.drawn()...)
			c.sqlName = "renamed"
			s.remembered.set("--rename", c.name+"="+c.sqlName)
		}
	}},
	{12, func(s *scenario) {
		if s.table != nil && !s.table.created {
			c := s.addColumn("stamp", textKind)
			c.managed, c.unverified = true, true
			s.remembered.set("--unverified", c.name)
		}
	}},
	{12, func(s *scenario) {
		s.hashColumn = s.table != nil
		if s.hashColumn {
			s.always.set("--hash-column", "digest")
		}
	}},
	{100, func(s *scenario) {
		if !s.hashColumn {
			s.always.set("--state", "state")
		}
	}},
	{40, func(s *scenario) {
		if s.source.isTable && !s.hashColumn {
			s.since = s.addColumn("seq", intKind)
			s.since.managed, s.since.typedInSource = true, true
			s.always.set("--since-column", s.since.name)
			s.always.set("--overlap", pick(s.dice, "0", "1"))
		}
	}},
	{20, func(s *scenario) {
		s.scope = &column{name: scopeName, sqlName: scopeName, kind: textKind, managed: true}
		if s.table == nil || s.chance(50) {
			s.columns = append(s.columns, s.scope)
		}
		s.always.set("--scope", scopeName+"="+ownScope)
	}},
	{20, func(s *scenario) {
		compared := names(s.columns)
		s.addColumn("seen", textKind).ignored = true
		if s.chance(50) {
			s.remembered.set("--ignore", "seen")
		} else {
			s.remembered.set("--columns", strings.Join(compared, ","))
		}
	}},
}

// event is drawn anew for each run. One that does not suit the run does nothing.
type event struct {
	percent int
	draw    func(s *scenario, r *run)
}

// events come before the dump is written, in this order.
var events = []event{
	{100, func(_ *scenario, r *run) { r.flags.set("--json", "true") }},
	{100, func(_ *scenario, r *run) { r.flags.set("--max-deletes", "100%") }},
	{55, func(s *scenario, r *run) { r.flags.set("--batch-size", pick(s.dice, "1", "1", "2", "3", "5")) }},
	{15, func(s *scenario, r *run) { r.flags.set("--workers", pick(s.dice, "1", "3")) }},
	{4, func(_ *scenario, r *run) { r.flags.set("--report", r.name+".html") }},
	{4, func(_ *scenario, r *run) {
		r.flags.set("--memory", "64MB")
		r.flags.set("--temp-dir", ".")
	}},
	{8, switchRule},
	{10, loseList},
	{10, drift},
	{10, sendSomeKeys},
	{50, func(s *scenario, r *run) {
		if slices.Contains(s.columns, s.scope) {
			r.dump = append(r.dump, s.newRow().with(s.scope.name, otherScope))
		}
	}},
	{45, func(_ *scenario, r *run) { r.flags.set("--quiet", "true") }},
	{32, func(s *scenario, r *run) { pickWeighted(s.dice, endings)(s, r) }},
}

// endings are the ways in which a run may fall short of delivering everything.
var endings = []weighted[func(*scenario, *run)]{
	{9, func(s *scenario, r *run) {
		r.kill = &kill{signal: pick(s.dice, os.Kill, os.Kill, os.Interrupt), delay: time.Duration(s.IntN(20_000)) * time.Microsecond}
		if s.target.commitsBatches() && s.chance(75) {
			r.kill.batches = pick(s.dice, 1, 1, 2)
			r.kill.delay /= 10
			r.flags.set("--batch-size", pick(s.dice, "1", "2"))
			r.flags.remove("--quiet") // the lines of progress time the signal
		}
	}},
	{4, func(s *scenario, r *run) {
		r.stops = s.target.commitsBatches()
		if r.stops {
			r.flags.set("--batch-size", pick(s.dice, "1", "2"))
			r.flags.set("--max-batches", pick(s.dice, "1", "2", "3"))
		}
	}},
	{3, func(_ *scenario, r *run) {
		r.dry = true
		r.flags.set("--dry-run", "true")
	}},
	{1, func(_ *scenario, r *run) {
		r.guarded = true
		r.flags.set("--max-deletes", "0")
	}},
	{1, func(_ *scenario, r *run) {
		r.frozen = true
		r.flags.set("--max-changes", "0")
	}},
	{1, func(s *scenario, r *run) {
		if s.since == nil {
			rows := filter(r.dump, func(row record) bool { return row[scopeName] != otherScope && s.rules.keeps(row) })
			r.refused = len(groupBy(rows, s.keyOf)) < len(rows)
			r.flags.set("--unique", "true")
		}
	}},
	{2, func(_ *scenario, r *run) { r.unfinished = true }},
	{2, func(s *scenario, r *run) {
		if s.since == nil && len(r.dump) > 0 {
			missing := s.IntN(2)
			r.refused = missing > 0
			r.flags.set("--expect-rows", fmt.Sprint(len(r.dump)+missing))
		}
	}},
}

// lastEvents see all of a run's flags.
var lastEvents = []event{
	{100, func(s *scenario, r *run) {
		spell := func(rows []record) []string {
			return each(rows, func(row record) string { return row.spell(s.columns) })
		}
		if slices.ContainsFunc(s.runs, func(earlier *run) bool { return sameItems(spell(earlier.dump), spell(r.dump)) }) {
			r.flags = append(r.flags, "--allow=stale")
		}
	}},
	{10, func(_ *scenario, r *run) {
		if r.flags.has("--state") {
			r.flags.remove("--state")
			r.flags.set("--job", "job.toml")
			r.files["job.toml"] = func() ([]byte, error) { return []byte(`state = "state"`), nil }
		}
	}},
}

// notDrawn gives the reason for each flag of sync that the model does not draw.
var notDrawn = map[string]string{
	"--help":        "runs nothing",
	"--profile":     "only observes the process",
	"--profile-dir": "only observes the process",
	"--no-header":   "only names the columns, which the tests of the formats cover",
	"--keys-only":   "delivers no rows, so that no target can be compared with the dump",
	"--collapse":    "delivers records and not rows; the conformance suite checks them on every server",
	"--forget":      "turns a setting off, as the drawn --ignore-case=false does",
	"--list":        "a form of --collapse",
	"--from-key":    "exits 0 with keys left on purpose, so that the promise does not apply",
}

// switchRule turns a rule on or off. It spares text keys, which would merge or split.
func switchRule(s *scenario, _ *run) {
	if !s.listed || len(s.due) > 0 || slices.ContainsFunc(s.key, func(c *column) bool { return c.kind == textKind }) {
		return
	}
	s.rules.ignoreCase = !s.rules.ignoreCase
	s.listed = false // so that the flag is given until it is stored
	s.remembered.set("--ignore-case", fmt.Sprint(s.rules.ignoreCase))
	s.due.set("--accept-schema", "true")
}

func loseList(s *scenario, r *run) {
	if s.table != nil && s.listed && len(s.due) == 0 {
		r.losesList = true
		s.listed = false
	}
}

// drift edits the table behind keydiff's back, and asks for the repair.
func drift(s *scenario, r *run) {
	if s.table == nil || s.table.created || !s.listed || len(s.due) > 0 {
		return
	}
	c := s.column("a")
	r.sql = append(r.sql, fmt.Sprintf("UPDATE t SET %s = %s WHERE %s %% 3 = %d", c.sqlName, c.literal(c.kind.value(1)), s.column("qty").sqlName, s.IntN(3)))
	s.due.set("--rebuild", "true")
}

func sendSomeKeys(s *scenario, r *run) {
	if !s.listed || len(s.due) > 0 || s.since != nil || len(r.dump) == 0 {
		return
	}
	sent := each(r.dump[:1+s.IntN(len(r.dump))], s.keyOf)
	r.dump = filter(r.dump, func(row record) bool { return slices.Contains(sent, s.keyOf(row)) })
	r.partial = true
	r.flags.set("--partial", "true")
}

// flags are arguments of the form --name=value.
type flags []string

func flagName(argument string) string {
	name, _, _ := strings.Cut(argument, "=")
	return name
}

func (f flags) has(name string) bool { return slices.Contains(each(f, flagName), name) }

func (f *flags) remove(name string) {
	*f = filter(*f, func(argument string) bool { return flagName(argument) != name })
}

func (f *flags) set(name, value string) {
	f.remove(name)
	*f = append(*f, name+"="+value)
}

func TestEveryFlagIsDrawnOrExcused(t *testing.T) {
	t.Parallel()
	drawn := map[string]bool{}
	db := dbtest.Database{Server: &dbtest.Server{Scheme: "postgres", Product: dbtest.ProductPostgres}}
	for seed := range uint64(500) {
		for _, r := range draw(seed, db).runs {
			for _, argument := range r.flags {
				drawn[flagName(argument)] = true
			}
		}
	}
	help, err := command.New(t, "", "sync", "--help").Output()
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, match := range regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--[\w-]+)`).FindAllStringSubmatch(string(help), -1) {
		listed = append(listed, match[1])
		if !drawn[match[1]] && notDrawn[match[1]] == "" {
			t.Errorf("the model does not draw %s: add it to settings or events, or give the reason in notDrawn", match[1])
		}
	}
	for name := range notDrawn {
		if drawn[name] || !slices.Contains(listed, name) {
			t.Errorf("notDrawn has %s, which is drawn or is no flag of sync", name)
		}
	}
}
