package compare

import (
	"context"
	"encoding/binary"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/pool"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/sorter"
	"github.com/keydiff/keydiff/row"
)

// Record is one row of a differing key, or just its bytes from a list.
type Record struct {
	Op        Op
	Old       bool
	Entry     shard.Entry
	Spellings shard.Spellings
	Row       row.Row
}

const oldFlag = 0x80

func (r *Record) decode(value []byte) {
	r.Op, r.Old = Op(value[0]&^oldFlag), value[0]&oldFlag != 0
	r.Entry.Read(value[1:])
	r.Spellings, r.Row, _ = shard.CutSized(value[1+shard.EntrySize:])
}

// Log holds the records of the differing keys in the order of delivery.
type Log struct {
	// KeyWidth is the number of key columns.
	KeyWidth int
	// keyBytes is the most that the rows of one key may take.
	keyBytes int64
	// collapsed keys are delivered under the spelling of their first row alone.
	collapsed bool
	// gone has what the target must delete, and kept the rest.
	gone, kept *sorter.Sorter
	writers    []*LogWriter
}

// NewLog returns an empty log, as Sides.Collapsed describes.
func (r *Run) NewLog(keyWidth int, collapsed bool) *Log {
	space := r.space(0)
	return &Log{KeyWidth: keyWidth, keyBytes: r.Budget.Key, collapsed: collapsed,
		gone: sorter.New(space, r.Budget.Run/2), kept: sorter.New(space, r.Budget.Run),
		writers: make([]*LogWriter, r.Budget.Workers)}
}

// LogWriter adds one worker's records.
type LogWriter struct {
	gone, kept  *sorter.Writer
	order, head []byte
}

// Writer returns that of one worker.
func (l *Log) Writer(worker int) *LogWriter {
	if l.writers[worker] == nil {
		l.writers[worker] = &LogWriter{gone: l.gone.Writer(), kept: l.kept.Writer()}
	}
	return l.writers[worker]
}

// Add takes a record with its key as it is compared, and its position in its side.
func (w *LogWriter) Add(key row.Row, position uint64, r *Record) error {
	w.order = digest.AppendOrder(w.order[:0], key)
	if r.Op == Deleted {
		return w.addTo(w.gone, position, r)
	}
	return w.addTo(w.kept, position, r)
}

// orderSuffix is the bytes that follow a key's order in a sort key.
const orderSuffix = 8

func (w *LogWriter) addTo(to *sorter.Writer, position uint64, r *Record) error {
	flags := byte(r.Op)
	if r.Old {
		flags, position = flags|oldFlag, position|1<<63
	}
	w.order = binary.BigEndian.AppendUint64(w.order, position)
	w.head = shard.AppendSized(r.Entry.Append(append(w.head[:0], flags)), r.Spellings)
	return to.Add(w.order, w.head, r.Row)
}

// Seal readies what has been written for reading. More may be written after.
func (l *Log) Seal(ctx context.Context) error {
	err := pool.Run(ctx, len(l.writers), func(_ context.Context, i int) error {
		if w := l.writers[i]; w != nil {
			w.gone.Flush()
			w.kept.Flush()
		}
		return nil
	})
	clear(l.writers)
	if err != nil {
		return err
	}
	if err := l.gone.Settle(ctx); err != nil {
		return err
	}
	return l.kept.Settle(ctx)
}
