package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/shard"
)

// shardProtocol is the version of what steps read and write. Unlike the pieces
// of a stored layer, it may change from one release to the next.
const shardProtocol = 1

// RunShardStep does one step of a run that a scheduler spreads over many
// machines. It serves the Spark module of the same release, through the spark
// command, and what it takes and gives is not stable.
//
// job is a JSON object. next returns each of the step's inputs in turn, and emit
// takes its output. A step changes nothing, so it may run any number of times,
// except that "export" writes a state folder.
func RunShardStep(ctx context.Context, name string, job []byte, next func() (Source, error), emit func(arrow.RecordBatch) error) error {
	s := &step{next: next, out: pieceWriter{emit: emit}}
	if err := json.Unmarshal(job, &s.shardJob); s.Protocol != shardProtocol {
		return fmt.Errorf("the Spark module speaks protocol %d and this keydiff %d; use those of one release", s.Protocol, shardProtocol)
	} else if err != nil {
		return fmt.Errorf("reading the job: %w", err)
	}
	do, ok := map[string]func(context.Context) error{
		"plan": s.makePlan, "hash": s.hash, "compare": s.compare, "judge": s.judge, "wanted": s.wanted,
		"pick": s.pick, "gather": s.gather, "fold": s.fold, "import": s.importList, "export": s.exportList,
	}[name]
	if !ok {
		return fmt.Errorf("unknown step %q", name)
	}
	if s.Settings == nil && name != "plan" && name != "import" {
		return fmt.Errorf("the step %q needs the settings of a plan or a list", name)
	}
	var err error
	if s.run, err = newRun(s.Options); err != nil {
		return err
	}
	defer s.close()
	if err := do(ctx); err != nil {
		return err
	}
	return s.out.flush()
}

// shardJob is what the steps of one run share.
type shardJob struct {
	Protocol int
	Options  Options
	// Settings are the list's until "plan" has given those of the run.
	Settings *settings
	// Redo puts every key of the list in doubt.
	Redo bool
	// Dir names the list, whose Layers apply in order.
	Dir    string
	Layers []layer
	// Origin names what this step writes, or the layer whose changes it gathers.
	Origin string
	// Part numbers the part of the source that a task reads, and Parts counts them
	// if that is known.
	Part, Parts int64

	// These are for "judge".
	Kind    string
	Started time.Time
	Reports []shardReport
	// KeysOnly makes "gather" do without rows, and Picked says that they are among
	// its pieces.
	KeysOnly, Picked bool
	// Folder is the state folder of "import" and "export".
	Folder string
}

// layer is a piece for each shard, with the keys that one run changed.
type layer struct {
	ID      string
	InDoubt bool `json:"in_doubt"`
}

type step struct {
	shardJob
	*run
	next func() (Source, error)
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
	p.Reset(s.bits, size/leastRecord)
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
