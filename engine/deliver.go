package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/keydiff/keydiff/internal/shard"
)

const (
	// An automatic batch starts at firstBatch keys and is resized to take about
	// batchTime, within batchBytes.
	firstBatch = 1000
	batchTime  = time.Second
	batchBytes = 16 * mib

	// A transient failure is tried again after firstPause, and after twice as long
	// each time: about a minute in all.
	firstPause = 125 * time.Millisecond
	retries    = 9

	keptRejections = 1000
)

// delivery sends one set of changes to one target.
type delivery struct {
	*Changes
	target Target
	atomic bool
	meter  *meter

	batches    int64
	rejections RejectedError
	// held keys kept a spelling that the target would not delete, so their rows
	// must not be written beside it.
	held map[shard.Member]bool
}

func (c *Changes) deliver(ctx context.Context, target Target, info TargetInfo) error {
	c.applied, c.staged = c.list != nil, 0
	c.ledger.forget()
	unbound := c.ledger != nil && c.ledger.settings.Target == ""
	if c.ledger != nil {
		c.ledger.settings.Target = info.ID
	}
	c.summary.Delivered, c.summary.Batches, c.summary.Remaining = 0, 0, c.summary.Differing()
	d := &delivery{Changes: c, target: target, atomic: info.Atomic, held: map[shard.Member]bool{}}
	err := c.run.phase(ctx, PhaseDeliver, c.summary.Differing(), func(ctx context.Context, m *meter) error {
		d.meter = m
		return d.sendAll(ctx)
	})
	c.summary.Rejected = d.rejections.Count
	var saveErr error
	switch _, readable := target.(ReadableTarget); {
	case err == nil || errors.Is(err, ErrStopped) || d.batches > 0 && !d.atomic:
		saveErr = c.ledger.finish(ctx, c.summary)
	case unbound && !readable:
		saveErr = c.ledger.unbind(ctx)
	}
	if saveErr != nil && errors.Is(err, ErrStopped) {
		err = saveErr
	} else if saveErr != nil && !errors.Is(err, saveErr) {
		err = errors.Join(err, saveErr)
	}
	if d.rejections.Count > 0 {
		return errors.Join(err, &d.rejections)
	}
	return err
}

func (d *delivery) sendAll(ctx context.Context) error {
	o := d.run.options
	packer, adaptive := d.packer(streamSize), o.BatchSize == 0 && (!d.atomic || o.MaxBatches > 0)
	if adaptive {
		packer = d.packer(batchBytes)
		packer.keys.Store(firstBatch)
	}
	var stopped error
	for p, err := range packer.parcels(ctx) {
		if err != nil {
			return err
		}
		started := time.Now()
		if err := d.send(ctx, p); err != nil {
			return err
		}
		took := time.Since(started)
		d.meter.done.Add(int64(p.whole))
		d.meter.rows.Add(int64(len(p.rows)))
		if !d.atomic && len(p.changes) > 0 {
			d.meter.report(false, &BatchReport{d.batches, p.whole, bytes.Clone(p.changes[0].Key), took, d.summary.Remaining})
		}
		if n := int64(len(p.keys)); adaptive && !d.atomic {
			packer.keys.Store(max(min(n*int64(batchTime)/int64(took+1), 16*n), n/4, 1))
		}
		if d.batches == int64(o.MaxBatches) && !p.last {
			stopped = ErrStopped
			break
		}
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

func (d *delivery) confirm(ctx context.Context) error {
	d.countStaged()
	return d.ledger.confirm(ctx)
}

// send writes a parcel and, unless the target is atomic, commits it.
func (d *delivery) send(ctx context.Context, p *parcel) error {
	if len(d.held) > 0 {
		p.drop(d.held)
	}
	batch, err := d.batch(p)
	if err == nil {
		err = d.ledger.note(ctx, p.keys)
	}
	if err == nil && !d.atomic {
		err = d.ledger.mark(ctx)
	}
	if err != nil {
		return err
	}
	rejections, err := d.write(ctx, batch)
	if err != nil {
		return err
	}
	d.batches, d.staged = d.batches+1, d.staged+int64(p.whole)
	if err := d.reject(p, rejections); err != nil || d.atomic {
		return err
	}
	return d.confirm(ctx)
}

func (d *delivery) write(ctx context.Context, b *Batch) ([]Rejection, error) {
	for tries, pause := 0, firstPause; len(b.Changes) > 0; tries, pause = tries+1, 2*pause {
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

func (d *delivery) reject(p *parcel, rejections []Rejection) error {
	seen := map[shard.Member]bool{}
	for _, r := range rejections {
		if r.Index < 0 || r.Index >= len(p.changes) {
			return fmt.Errorf("the target rejected change %d of a batch of %d", r.Index, len(p.changes))
		}
		k := &p.keys[sort.Search(len(p.keys), func(i int) bool { return p.keys[i].end > r.Index })]
		d.ledger.reject(k)
		if k.respelling {
			d.held[k.entry.Key()] = true
		}
		if seen[k.entry.Key()] {
			continue
		}
		seen[k.entry.Key()] = true
		if d.rejections.Count++; len(d.rejections.Keys) < keptRejections {
			d.rejections.Keys = append(d.rejections.Keys, RejectedKey{bytes.Clone(p.changes[r.Index].Key), r.Cause})
		}
	}
	for i := 0; i < len(p.keys) && len(seen) > 0; i++ {
		if k := &p.keys[i]; !k.respelling && seen[k.entry.Key()] {
			d.staged--
		}
	}
	return nil
}
