// Package sparkstep does the steps of a run that the Python module keydiff_spark
// spreads over a cluster. What a step takes and gives is not stable, except for
// the pieces of a stored layer. A step changes nothing, so it may run any number
// of times, except that "export" writes a state folder.
package sparkstep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/shard"
)

// protocol is the version of what steps read and write.
const protocol = 2

// job is what the steps of one run share. A field that it lacks is an error.
type job struct {
	Protocol int     `json:"protocol"`
	Options  options `json:"options"`
	// Settings are the list's until "plan" has given those of the run.
	Settings *settings.Settings `json:"settings"`
	// Redo puts every key of the list in doubt.
	Redo bool `json:"redo"`
	// Dir names the list, whose Layers apply in order.
	Dir    string  `json:"dir"`
	Layers []layer `json:"layers"`
	// Origin names what this step writes, or the layer whose changes it gathers.
	Origin string `json:"origin"`
	// Part numbers the part of the source that a task reads, and Parts counts them
	// if that is known.
	Part  int64 `json:"part"`
	Parts int64 `json:"parts"`
	// File, if set, is the input that follows the step's streams.
	File    string  `json:"file"`
	Reading reading `json:"reading"`

	// These are for "total".
	Kind    string        `json:"kind"`
	Started time.Time     `json:"started"`
	Reports []shardReport `json:"reports"`
	// KeysOnly makes "gather" do without rows, and Picked says that they are among
	// its pieces.
	KeysOnly bool `json:"keys_only"`
	Picked   bool `json:"picked"`
	// Folder is the state folder of "import" and "export".
	Folder string `json:"folder"`
}

// options are the module's arguments of these names.
type options struct {
	Key         []string     `json:"key"`
	Columns     []string     `json:"columns"`
	Ignore      []string     `json:"ignore"`
	Rules       engine.Rules `json:"rules"`
	DeletedWhen string       `json:"deleted_when"`
	Forget      []string     `json:"forget"`

	Partial      bool     `json:"partial"`
	MaxDeletes   string   `json:"max_deletes"`
	MaxChanges   string   `json:"max_changes"`
	Unique       bool     `json:"unique"`
	Allow        []string `json:"allow"`
	ExpectRows   *int64   `json:"expect_rows"`
	AcceptSchema bool     `json:"accept_schema"`
	Overwrite    bool     `json:"overwrite"`

	Shards  int    `json:"shards"`
	Memory  int64  `json:"memory"`
	TempDir string `json:"temp_dir"`
}

// reading has the fields of the module's Files.
type reading struct {
	Key        []string `json:"key"`
	Format     string   `json:"format"`
	Delimiter  string   `json:"delimiter"`
	Encoding   string   `json:"encoding"`
	NoHeader   bool     `json:"no_header"`
	Quote      string   `json:"quote"`
	Escape     string   `json:"escape"`
	Skip       int      `json:"skip"`
	SkipFooter int      `json:"skip_footer"`
}

func (o options) given() settings.Values {
	v := settings.Values{Forget: o.Forget}
	settings.Copy(&v, &engine.Options{Key: o.Key, Columns: o.Columns, Ignore: o.Ignore, Rules: o.Rules, DeletedWhen: o.DeletedWhen})
	return v
}

func (o options) limits() compare.Limits {
	return compare.Limits{MaxDeletes: o.MaxDeletes, MaxChanges: o.MaxChanges, ExpectRows: o.ExpectRows, Unique: o.Unique, Allow: o.Allow}
}

func decodeJob(text []byte) (j job, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&j)
	switch {
	case j.Protocol != protocol:
		return j, fmt.Errorf("the Spark module speaks protocol %d and this keydiff %d; use those of one release", j.Protocol, protocol)
	case err != nil:
		return j, fmt.Errorf("reading the job: %w", err)
	}
	return j, nil
}

// do does one step. next returns each of its inputs in turn, and emit takes its output.
func (j job) do(ctx context.Context, name string, next func() (engine.Source, error), emit func(arrow.RecordBatch) error) error {
	s := &step{job: j, next: next, out: pieceWriter{emit: emit}}
	work, known := map[string]func(context.Context) error{
		"describe": s.describe, "plan": s.makePlan, "hash": s.hash, "compare": s.compare, "total": s.total, "wanted": s.wanted,
		"pick": s.pick, "gather": s.gather, "fold": s.fold, "import": s.importList, "export": s.exportList,
	}[name]
	if !known {
		return fmt.Errorf("unknown step %q", name)
	}
	if j.Settings == nil && name != "describe" && name != "plan" && name != "import" {
		return fmt.Errorf("the step %q needs the settings of a plan or a list", name)
	}
	o := j.Options
	config := compare.Config{Workers: 1, Shards: o.Shards, Memory: o.Memory, TempDir: o.TempDir}
	if err := cmp.Or(config.Check(), o.limits().Check(), o.given().Check()); err != nil {
		return err
	}
	for _, guard := range o.Allow {
		if guard != compare.Unfinished && guard != compare.Doubled {
			return fmt.Errorf("allow takes the names %q and %q, not %q", compare.Unfinished, compare.Doubled, guard)
		}
	}
	s.run = compare.NewRun(config)
	defer s.run.Close()
	if err := work(ctx); err != nil {
		return err
	}
	return s.out.flush()
}

// layer is a piece for each shard, with the keys that one run changed.
type layer struct {
	ID      string `json:"id"`
	Keys    int64  `json:"keys"`
	InDoubt bool   `json:"in_doubt"`
}

type step struct {
	job
	run  *compare.Run
	next func() (engine.Source, error)
	out  pieceWriter
}

func (s *step) width() int { return len(s.Settings.Key) }

func (s *step) damage(format string, args ...any) error {
	return fmt.Errorf("the hash list in %s is damaged: %s; restore the folder, or make the list again with a snapshot", s.Dir, fmt.Sprintf(format, args...))
}

// records visits those of a layer's piece, which must be there.
func (s *step) records(pieces shardPieces, id string, visit func(*keyRecord) error) error {
	piece, ok := pieces.byOrigin[id]
	if !ok {
		return s.damage("shard %d of layer %s is missing or fails its checksum", pieces.shard, id)
	}
	return eachRecord(piece, visit)
}

// load makes p one shard of the list.
func (s *step) load(pieces shardPieces, p *shard.Partition) error {
	size := 0
	for _, l := range s.Layers {
		size = max(size, len(pieces.byOrigin[l.ID]))
	}
	p.Reset(s.run.Bits, size/leastRecord)
	for _, l := range s.Layers {
		err := s.records(pieces, l.ID, func(r *keyRecord) error {
			if l.InDoubt {
				r.now = r.now.With(r.was, s.width())
			}
			p.Record(r.entry, r.now, s.width(), l.InDoubt)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if s.Redo {
		p.DoubtAll()
	}
	return nil
}

// bindColumns reads an input that has the source's columns and no rows.
func (s *step) bindColumns() (*settings.Plan, *digest.Binding, error) {
	src, err := s.next()
	if err != nil {
		return nil, nil, err
	}
	p := &settings.Plan{Settings: *s.Settings, Given: s.Options.given()}
	b, err := p.Bind(src.Schema())
	return p, b, err
}
