package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sort"
	"time"

	"github.com/keydiff/keydiff/internal/compare"
	"github.com/keydiff/keydiff/internal/shard"
)

const (
	// An automatic batch starts at firstBatch keys and is resized to take about
	// batchTime, within batchBytes.
	firstBatch = 1000
	batchTime  = time.Second
	batchBytes = 16 << 20

	// A transient failure is tried again after firstPause, and after twice as long
	// each time: about a minute in all.
	firstPause = 125 * time.Millisecond
	retries    = 9
)

// delivery sends one set of changes to one target.
type delivery struct {
	*Changes
	target          Target
	atomic, inPlace bool
	meter           *compare.Meter

	// batches were written, and the fruitful ones delivered a key.
	batches, fruitful int64
	rejections        *rejections
	// held keys kept a spelling that the target would not delete, so their rows
	// must not be written beside it.
	held map[shard.Member]bool
	// blocked keys wait for another pass. It is nil if none will follow.
	blocked map[shard.Member]bool
}

// deliver sends the changes to a target that is open. A dry run only asks it.
func (c *Changes) deliver(ctx context.Context, target Target, info TargetInfo) error {
	plain := c.output
	c.output = plain.forTarget(info)
	defer func() { c.output = plain }()
	if c.options.DryRun {
		return c.check(ctx, target, info)
	}
	rejections, err := c.openRejections(ctx)
	if err != nil {
		return err
	}
	c.applied, c.staged = c.list != nil, 0
	c.ledger.forget()
	unbound := c.ledger != nil && c.ledger.settings.Target == ""
	if c.ledger != nil {
		c.ledger.settings.Target = info.ID
		c.ledger.settings.Memo = cmp.Or(info.Memo, c.ledger.settings.Memo)
	}
	c.summary.Delivered, c.summary.Batches, c.summary.Remaining = 0, 0, c.summary.Differing()
	d := &delivery{Changes: c, target: target, atomic: info.Atomic, inPlace: info.InPlace, rejections: rejections, held: map[shard.Member]bool{}}
	err = c.run.Phase(ctx, string(PhaseDeliver), c.summary.Differing(), func(ctx context.Context, m *compare.Meter) error {
		d.meter = m
		return d.sendAll(ctx)
	})
	c.summary.Rejected = d.rejections.Count
	var saveErr error
	switch _, readable := target.(ReadableTarget); {
	case err == nil || errors.Is(err, ErrStopped) || d.batches > 0 && !d.atomic:
		saveErr = c.ledger.finish(ctx, &c.summary)
	case unbound && !readable:
		saveErr = c.ledger.unbind(ctx)
	}
	if saveErr != nil && errors.Is(err, ErrStopped) {
		err = saveErr
	} else if saveErr != nil && !errors.Is(err, saveErr) {
		err = errors.Join(err, saveErr)
	}
	return d.rejections.finish(ctx, err)
}

func (d *delivery) sendAll(ctx context.Context) error {
	o := d.options
	keys, adaptive := d.newBatcher(streamSize, d.inPlace), o.BatchSize == 0 && (!d.atomic || o.MaxBatches > 0)
	if adaptive {
		keys = d.newBatcher(batchBytes, d.inPlace)
		keys.most.Store(firstBatch)
	}
	stopped := d.pass(ctx, keys, adaptive && !d.atomic, d.inPlace && !d.atomic)
	// Blocked keys go together, as far as memory allows, since they may wait for
	// each other. A pass that frees none is followed by one that rejects them.
	for again := true; stopped == nil && len(d.blocked) > 0; {
		keys = d.newBatcher(d.run.Budget.Batch, true)
		keys.most.Store(math.MaxInt64)
		keys.only = d.blocked
		stopped = d.pass(ctx, keys, false, again)
		again = len(d.blocked) < len(keys.only)
	}
	if stopped != nil && !errors.Is(stopped, ErrStopped) {
		return stopped
	}
	if !d.atomic {
		return stopped
	}
	if err := d.ledger.mark(ctx); err != nil {
		return err
	}
	if err := d.target.Commit(ctx); err != nil {
		return err
	}
	return errors.Join(stopped, d.confirm(ctx))
}

// pass sends a batcher's keys once. With again, it keeps the blocked ones for
// another pass, unless they have had all the others beside them already.
func (d *delivery) pass(ctx context.Context, keys *batcher, adaptive, again bool) error {
	d.blocked = nil
	first := true
	for h, err := range keys.batches(ctx) {
		if err != nil {
			return err
		}
		if first && again && !h.last {
			d.blocked = map[shard.Member]bool{}
		}
		first = false
		started, blocked := time.Now(), len(d.blocked)
		taken, err := d.send(ctx, h)
		if err != nil {
			return err
		}
		took := time.Since(started)
		d.meter.Done.Add(int64(h.whole - (len(d.blocked) - blocked)))
		d.meter.Rows.Add(int64(h.Rows()))
		if n := int64(len(h.keys)); adaptive {
			keys.most.Store(max(min(n*int64(batchTime)/int64(took+1), 16*n), n/4, 1))
		}
		if taken == 0 {
			continue // or rejected keys could use up MaxBatches in every run
		}
		d.fruitful++
		if !d.atomic {
			d.meter.Announce(&BatchReport{d.fruitful, taken, bytes.Clone(h.changes[0].Key), took, d.summary.Remaining})
		}
		if d.fruitful == int64(d.options.MaxBatches) && (!h.last || len(d.blocked) > 0) {
			return ErrStopped
		}
	}
	return nil
}

func (d *delivery) confirm(ctx context.Context) error {
	d.countStaged()
	return d.ledger.confirm(ctx)
}

// send writes a batch and, unless the target is atomic, commits it. It returns
// how many of its keys the target took.
func (d *delivery) send(ctx context.Context, h *heldBatch) (taken int, err error) {
	if len(d.held) > 0 {
		h.drop(d.held)
	}
	batch, err := d.batch(ctx, h.changes)
	if err == nil {
		err = d.ledger.note(ctx, h.keys)
	}
	if err == nil && !d.atomic {
		err = d.ledger.mark(ctx)
	}
	if err != nil {
		return 0, err
	}
	rejections, err := d.write(ctx, batch)
	if err != nil {
		return 0, err
	}
	d.batches++
	d.staged += int64(h.whole)
	refused, err := d.reject(h, rejections)
	if err == nil && !d.atomic {
		err = d.confirm(ctx)
	}
	if err == nil {
		err = d.rejections.flush(ctx)
	}
	return len(h.keys) - refused, err
}

func (d *delivery) write(ctx context.Context, b *Batch) ([]Rejection, error) {
	for tries, pause := 0, cmp.Or(d.options.firstPause, firstPause); len(b.Changes) > 0; tries, pause = tries+1, 2*pause {
		rejections, err := d.target.Write(ctx, b)
		if err == nil && !d.atomic {
			err = d.target.Commit(ctx)
		}
		if d.atomic || !errors.Is(err, ErrTransient) {
			return rejections, err
		}
		if tries == retries {
			return nil, fmt.Errorf("gave up on a batch after %d tries: %w", tries+1, err)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
		// The commit may have worked, and only its reply been lost.
		for i := range b.Changes {
			if b.Changes[i].Op == Added {
				b.Changes[i].Op = Changed
			}
		}
	}
	return nil, nil
}

// reject keeps the rejected keys of a batch in doubt, and counts them.
func (d *delivery) reject(h *heldBatch, rejections []Rejection) (refused int, err error) {
	if err := checkIndexes(rejections, len(h.changes)); err != nil {
		return 0, err
	}
	seen := map[shard.Member]bool{}
	for _, r := range rejections {
		k := &h.keys[sort.Search(len(h.keys), func(i int) bool { return h.keys[i].end > r.Index })]
		member := k.Entry.Key()
		d.ledger.reject(k)
		if k.respelling {
			d.held[member] = true
		}
		switch {
		case seen[member]:
		case r.Blocked && d.blocked != nil:
			d.blocked[member] = true
		default:
			d.rejections.add(&h.changes[r.Index], r.Cause)
		}
		seen[member] = true
	}
	for i := 0; i < len(h.keys) && len(seen) > 0; i++ {
		k := &h.keys[i]
		if !seen[k.Entry.Key()] {
			continue
		}
		refused++
		if !k.respelling {
			d.staged--
		}
	}
	return refused, nil
}
