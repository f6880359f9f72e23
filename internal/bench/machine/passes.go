package machine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/pool"
)

// together runs work on each worker, and returns the seconds until all are done.
func together(ctx context.Context, workers int, work func(worker int) error) (float64, error) {
	start := time.Now()
	err := pool.Run(ctx, workers, func(_ context.Context, worker int) error { return work(worker) })
	return secondsSince(start), err
}

// secondsSince is never 0, even on a coarse clock.
func secondsSince(start time.Time) float64 { return max(time.Since(start).Seconds(), 1e-9) }

// timeMemory returns the time to read as many bytes as the dump has, at the rate
// at which the workers search a buffer that no cache holds.
func (b *bench) timeMemory(ctx context.Context, workers int) (float64, error) {
	const largerThanCaches = 512 << 20
	if b.memory == nil {
		b.memory = bytes.Repeat([]byte{1}, int(min(b.bytes, largerThanCaches)))
	}
	seconds, err := together(ctx, workers, func(i int) error {
		part := len(b.memory) / workers
		b.sink.Add(uint64(bytes.IndexByte(b.memory[i*part:][:part], 0)))
		return nil
	})
	return seconds * float64(b.bytes) / float64(len(b.memory)), err
}

// timeRead reads the dump as the scanner does: each worker takes a long piece at
// a time, in blocks that fit its cache.
func (b *bench) timeRead(ctx context.Context, workers int) (float64, error) {
	const block, piece = 128 << 10, 4 << 20
	f, err := os.Open(b.path(newName))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var next atomic.Int64
	return together(ctx, workers, func(int) error {
		buf := make([]byte, block)
		for end := next.Add(piece); end-piece < b.bytes; end = next.Add(piece) {
			for at := end - piece; at < min(end, b.bytes); at += block {
				if _, err := f.ReadAt(buf[:min(block, b.bytes-at)], at); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// timeHash returns the time to read, scan and hash the dump, and the part of it
// that went on hashing.
func (b *bench) timeHash(ctx context.Context, workers int) (all, hash float64, err error) {
	src, err := ingest.Open(ctx, b.path(newName), ingest.Options{Key: b.key})
	if err != nil {
		return 0, 0, err
	}
	defer src.Release()
	blocks, ok := src.(feed.Source)
	if !ok {
		return 0, 0, errors.New("the dump cannot be read in parallel")
	}
	var rows, hashing atomic.Int64
	hashBlock := func(_ int, block *feed.Block) error {
		start, sum := time.Now(), uint64(0)
		for i := range block.Len() {
			r := block.Row(i)
			key, _ := r.Cut()
			sum += xxh3.Hash128(key).Lo + xxh3.Hash128(r).Lo
		}
		hashing.Add(int64(time.Since(start)))
		rows.Add(int64(block.Len()))
		b.sink.Add(sum)
		return nil
	}
	start := time.Now()
	err = feed.Read(ctx, blocks, workers, func(int) feed.Consumer { return feed.Consumer{Add: hashBlock} }, func() { rows.Store(0) })
	all = secondsSince(start)
	if err == nil && rows.Load() != b.answer.Rows {
		err = fmt.Errorf("wrong answer: scanned %d rows of %d", rows.Load(), b.answer.Rows)
	}
	return all, time.Duration(hashing.Load()).Seconds() / float64(workers), err
}
