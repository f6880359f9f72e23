package model

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/keydiff/keydiff/internal/testing/dbtest"
)

// scenario is a source, a target and the runs between them. It follows from the
// seed and the kind of database alone, and is drawn whole before anything runs.
type scenario struct {
	dice
	db dbtest.Database

	// columns are those of the dump, and key is among them.
	columns, key []*column
	// manyRows is set if a key may have several rows in the ordinary course.
	manyRows bool
	// unique has a value for each row, or is nil.
	unique *column
	// parent holds the value of another row's referenced column. Both may be nil.
	parent, referenced *column
	// scope is nil, or a column of the table that the dump may lack.
	scope *column

	source source
	target target
	// table is the target's, or nil.
	table *table
	rules rules
	// hashColumn is set if the table holds the digests, and there is no list.
	hashColumn bool
	// since is the column of --since-column, or nil.
	since *column
	// lostKeys is set once a source with such a column has lost a key.
	lostKeys bool

	// always are flags for every run. remembered ones may be left out once a list
	// exists, and due ones are needed until a run has stored its list.
	always, remembered, due flags
	listed                  bool

	// feed is the rows from which each night's dump is made.
	feed []record
	// setup is the SQL that comes before the first run.
	setup []string
	runs  []*run
}

// run is one call of keydiff sync, and what happens just before it.
type run struct {
	name string
	// sql is what others do to the database first.
	sql       []string
	losesList bool

	dump []record
	// files make the run's inputs, by name, and stdin names one of them.
	files  map[string]func() ([]byte, error)
	stdin  string
	source string
	flags  flags

	rules rules
	// partial is set if absence deletes nothing.
	partial bool
	// resends is set if unchanged keys may be delivered.
	resends bool
	// cascades is set if foreign-key actions may fire.
	cascades bool
	// dry and refused runs change nothing, and neither does a guarded one that
	// would lose a key or a row.
	dry, refused, guarded bool
	// frozen runs are refused if any key differs.
	frozen bool
	// unfinished asks a source to look half written, if it can.
	unfinished bool
	// stops is set if --max-batches may end the run.
	stops bool
	// rejects names the file of --rejects.
	rejects string
	kill    *kill
}

// kill is a signal that is sent some time after some batches.
type kill struct {
	signal  os.Signal
	batches int
	delay   time.Duration
}

// stores reports whether the run is sure to store its list.
func (r *run) stores() bool { return r.kill == nil && !r.dry && !r.refused && !r.guarded && !r.frozen }

func draw(seed uint64, db dbtest.Database) *scenario {
	s := &scenario{dice: dice{rand.New(rand.NewPCG(seed, 0))}, db: db}
	s.drawColumns()
	s.source = pickWeighted(s.dice, sources)
	pickWeighted(s.dice, targets)(s)
	for _, c := range s.columns {
		c.typedInSource = s.source.typed(c)
	}
	for _, setting := range settings {
		if s.chance(setting.percent) {
			setting.draw(s)
		}
	}
	s.setup = slices.Concat(s.source.setup(s), s.target.setup(s))

	var earlier [][]record
	for night := range 3 + s.IntN(2) {
		s.advance(earlier)
		earlier = append(earlier, slices.Clone(s.feed))
		dump := s.spoil(s.feed)
		for attempt := range 3 {
			r := s.drawRun(fmt.Sprintf("night%d%c", night+1, 'a'+attempt), dump)
			if r.stores() && !r.stops || s.chance(35) {
				break
			}
		}
	}
	return s
}

func (s *scenario) addColumn(name string, k *kind) *column {
	c := &column{name: name, sqlName: name, kind: k}
	s.columns = append(s.columns, c)
	return c
}

func (s *scenario) column(name string) *column {
	return s.columns[slices.Index(names(s.columns), name)]
}

func (s *scenario) drawColumns() {
	for i := range pick(s.dice, 1, 1, 1, 2, 2, 3) {
		c := s.addColumn(fmt.Sprint("k", i+1), pick(s.dice, keyKinds...))
		c.optional = s.chance(15)
		s.key = append(s.key, c)
	}
	s.manyRows = s.chance(45)
	if s.manyRows {
		s.addColumn("line", intKind)
	}
	if s.chance(65) {
		s.unique = s.addColumn("u", pick(s.dice, keyKinds...))
		s.unique.optional = s.chance(40)
	}
	if len(s.key) == 1 && !s.manyRows && s.chance(70) {
		s.referenced = s.key[0]
	} else {
		s.referenced = s.unique
	}
	if s.referenced != nil && s.chance(45) {
		s.parent = s.addColumn("parent", s.referenced.kind)
		s.parent.optional = s.referenced.optional || s.chance(85)
	}
	s.addColumn("qty", intKind) // never NULL, so that no row is all NULLs
	for _, name := range []string{"a", "b"}[:1+s.IntN(2)] {
		s.addColumn(name, pick(s.dice, allKinds...)).optional = s.chance(70)
	}
}

func (s *scenario) drawRun(name string, dump []record) *run {
	r := &run{name: name, dump: shuffled(s.dice, dump), files: map[string]func() ([]byte, error){}}
	s.target.draw(s, r)
	for _, event := range events {
		if s.chance(event.percent) {
			event.draw(s, r)
		}
	}
	s.source.draw(s, r)
	r.rules = s.rules
	r.flags = slices.Concat(s.always, s.due, r.flags)
	if !s.listed || s.chance(40) {
		r.flags = append(r.flags, s.remembered...)
	}
	for _, event := range lastEvents {
		if s.chance(event.percent) {
			event.draw(s, r)
		}
	}
	r.resends = r.resends || s.due.has("--accept-schema")
	if r.stores() {
		s.due = nil
		s.listed = !s.hashColumn
	}
	s.runs = append(s.runs, r)
	return r
}
