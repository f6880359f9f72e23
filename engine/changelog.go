package engine

import (
	"context"
	"encoding/binary"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/sorter"
)

// record is one row of a differing key, or just its bytes from a list.
type record struct {
	op        Op
	old       bool
	entry     shard.Entry
	spellings shard.Spellings
	row       Row
}

const oldFlag = 0x80

func (r *record) decode(value []byte) {
	r.op, r.old = Op(value[0]&^oldFlag), value[0]&oldFlag != 0
	r.entry.Read(value[1:])
	r.spellings, r.row, _ = shard.CutSized(value[1+shard.EntrySize:])
}

// changeLog holds the records of the differing keys in the order of delivery.
type changeLog struct {
	run      *run
	keyWidth int
	// collapsed keys are delivered under the spelling of their first row alone.
	collapsed bool
	// gone has what the target must delete, and kept the rest.
	gone, kept *sorter.Sorter
	writers    []*changeWriter
}

func (r *run) newChangeLog(keyWidth int) *changeLog {
	space := r.space(0)
	return &changeLog{run: r, keyWidth: keyWidth, gone: sorter.New(space, r.budget.run/2), kept: sorter.New(space, r.budget.run),
		writers: make([]*changeWriter, r.budget.workers)}
}

// changeWriter adds one worker's records.
type changeWriter struct {
	gone, kept  *sorter.Writer
	order, head []byte
}

func (l *changeLog) writer(worker int) *changeWriter {
	if l.writers[worker] == nil {
		l.writers[worker] = &changeWriter{gone: l.gone.Writer(), kept: l.kept.Writer()}
	}
	return l.writers[worker]
}

// add takes a record with its key as it is compared, and its position in its side.
func (w *changeWriter) add(key Row, position uint64, r *record) error {
	w.order = digest.AppendOrder(w.order[:0], key)
	if r.op == Deleted {
		return w.addTo(w.gone, position, r)
	}
	return w.addTo(w.kept, position, r)
}

// orderSuffix is the bytes that follow a key's order in a sort key.
const orderSuffix = 8

func (w *changeWriter) addTo(to *sorter.Writer, position uint64, r *record) error {
	flags := byte(r.op)
	if r.old {
		flags, position = flags|oldFlag, position|1<<63
	}
	w.order = binary.BigEndian.AppendUint64(w.order, position)
	w.head = shard.AppendSized(r.entry.Append(append(w.head[:0], flags)), r.spellings)
	return to.Add(w.order, w.head, r.row)
}

// settle readies what has been written for reading. More may be written after.
func (l *changeLog) settle(ctx context.Context) error {
	err := l.run.parallel(ctx, len(l.writers), func(_ context.Context, i int) error {
		if w := l.writers[i]; w != nil {
			w.gone.Flush()
			w.kept.Flush()
		}
		return nil
	})
	clear(l.writers)
	if err == nil {
		err = l.gone.Settle(ctx)
	}
	if err == nil {
		err = l.kept.Settle(ctx)
	}
	return err
}
