package machine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/ingest"
	"github.com/keydiff/keydiff/internal/feed"
)

// together runs work on each worker, and returns the seconds until all are done.
func together(workers int, work func(worker int) error) (float64, error) {
	errs := make([]error, workers)
	var wg sync.WaitGroup
	start := time.Now()
	for i := range workers {
		wg.Go(func() { errs[i] = work(i) })
	}
	wg.Wait()
	return max(time.Since(start).Seconds(), 1e-9), errors.Join(errs...)
}

// timeMemory returns the time to read as many bytes as the dump has, at the rate
// at which the workers search a buffer that no cache holds.
func (b *bench) timeMemory(workers int) float64 {
	const largerThanCaches = 512 << 20
	if b.memory == nil {
		b.memory = bytes.Repeat([]byte{1}, int(min(b.bytes, largerThanCaches)))
	}
	seconds, _ := together(workers, func(i int) error {
		part := len(b.memory) / workers
		b.sink.Add(uint64(bytes.IndexByte(b.memory[i*part:][:part], 0)))
		return nil
	})
	return seconds * float64(b.bytes) / float64(len(b.memory))
}

// timeRead reads the dump as the scanner does: each worker takes a long piece at
// a time, in blocks that fit its cache.
func (b *bench) timeRead(workers int) (float64, error) {
	const block, piece = 128 << 10, 4 << 20
	f, err := os.Open(b.path(newName))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var next atomic.Int64
	return together(workers, func(int) error {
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
	scan, err := blocks.Scan(ctx, false)
	if err != nil {
		return 0, 0, err
	}
	var rows, hashing atomic.Int64
	hashBlock := func(block *feed.Block) error {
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
	var claiming sync.Mutex
	all, err = together(workers, func(int) error {
		for w := scan.Worker(); ; {
			claiming.Lock()
			err := w.Claim(ctx)
			claiming.Unlock()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err == nil {
				err = w.Read(ctx, hashBlock)
			}
			if err != nil {
				return err
			}
		}
	})
	if err = scan.Finish(err); err == nil && rows.Load() != b.answer.Rows {
		err = fmt.Errorf("wrong answer: scanned %d rows of %d", rows.Load(), b.answer.Rows)
	}
	return all, time.Duration(hashing.Load()).Seconds() / float64(workers), err
}
