package cells

import (
	"context"

	"github.com/keydiff/keydiff/engine"
)

// share is the most keys that a worker takes at a time. It bounds the lines
// that wait to be written.
const share = 4096

// partSize returns how many of these keys to give each worker.
func partSize(changes []engine.Change, workers int) int {
	const worthwhile = 256 // rows that pay for waking a goroutine
	rows := 0
	for i := range changes {
		rows += len(changes[i].Old) + len(changes[i].Rows)
	}
	return (len(changes)-1)/min(workers, rows/worthwhile+1) + 1
}

// worker explains one run of keys at a time.
type worker struct {
	differ *differ
	tally  *tally
	lines  *lines // nil unless Options.To is set

	// position is the number of keys before the run.
	position int64
	// picked holds the keys of the run that become samples.
	picked     []*engine.Change
	sampleRows int
	samples    []Key
}

func (w *worker) run(ctx context.Context, changes []engine.Change) {
	picked, position := w.picked, w.position
	for c := range counted(changes) {
		position++
		sampled := len(picked) > 0 && picked[0] == c
		if c.Op != engine.Changed && w.lines == nil && !sampled {
			continue
		}
		w.tally.begin(c, position)
		pairs := w.differ.rows(ctx, c)
		if len(pairs) > 1 && ctx.Err() != nil {
			return
		}
		if sampled {
			picked, w.samples = picked[1:], append(w.samples, w.differ.describe(c, pairs, w.sampleRows))
		}
		for _, p := range pairs {
			edits := w.differ.edits(c, p)
			w.tally.row(p, edits)
			if w.lines != nil {
				w.lines.row(c, p, edits)
			}
		}
		if len(pairs) == 0 && w.lines != nil {
			w.lines.add(c, 0, nil, nil, nil)
		}
		w.tally.end()
	}
}
