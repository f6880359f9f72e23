package ingest

import (
	"cmp"
	"context"
	"io"

	"github.com/keydiff/keydiff/internal/pool"
)

const (
	// chunkSize makes the hand-over between goroutines cheap beside the copying.
	chunkSize   = 256 << 10
	chunksAhead = 4
)

// ahead reads on a goroutine of its own. So a decompressor never waits for the
// parser, and a read from a silent pipe can be cancelled.
type ahead struct {
	ctx   context.Context
	full  chan []byte
	empty chan []byte
	// reading closes full when it ends.
	reading pool.Task

	data []byte
	used int
	err  error
}

// readAhead reads ahead until the input is closed.
func (in *input) readAhead(ctx context.Context, r io.Reader, done func()) io.Reader {
	ctx, cancel := context.WithCancel(ctx)
	in.onClose(cancel)
	return readAhead(ctx, r, done)
}

// readAhead reads r until it or ctx ends, and then calls done, if not nil.
func readAhead(ctx context.Context, r io.Reader, done func()) io.Reader {
	a := &ahead{ctx: ctx, full: make(chan []byte, chunksAhead), empty: make(chan []byte, chunksAhead)}
	for range chunksAhead {
		a.empty <- nil
	}
	a.reading = pool.Go(ctx, func() error {
		defer close(a.full)
		if done != nil {
			defer done()
		}
		return a.fill(r)
	})
	return a
}

// fill returns why it stopped, which is io.EOF at the end of r.
func (a *ahead) fill(r io.Reader) (err error) {
	for err == nil && a.ctx.Err() == nil {
		var data []byte
		select {
		case data = <-a.empty:
		case <-a.ctx.Done():
			return a.ctx.Err()
		}
		if data == nil {
			data = make([]byte, chunkSize)
		}
		size := 0
		for size < chunkSize && err == nil {
			var n int
			n, err = r.Read(data[size:])
			size += n
		}
		a.full <- data[:size]
	}
	return cmp.Or(err, a.ctx.Err())
}

func (a *ahead) Read(p []byte) (int, error) {
	for a.used == len(a.data) {
		if a.err != nil {
			return 0, a.err
		}
		if a.data != nil {
			a.empty <- a.data
		}
		a.data, a.used = nil, 0
		select {
		case data, ok := <-a.full:
			a.data = data
			if !ok {
				a.err = a.reading.Wait()
			}
		case <-a.ctx.Done():
			a.err = a.ctx.Err()
		}
	}
	n := copy(p, a.data[a.used:])
	a.used += n
	return n, nil
}
