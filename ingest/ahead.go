package ingest

import (
	"context"
	"io"
)

const (
	// chunkSize makes the hand-over between goroutines cheap beside the copying.
	chunkSize   = 256 << 10
	chunksAhead = 4
)

type chunk struct {
	data []byte
	err  error
}

// ahead reads on a goroutine of its own. So a decompressor never waits for the
// parser, and a read from a silent pipe can be cancelled.
type ahead struct {
	ctx   context.Context
	full  chan chunk
	empty chan []byte
	chunk
	used int
}

// readAhead reads ahead until the input is closed.
func (in *input) readAhead(ctx context.Context, r io.Reader, done func()) io.Reader {
	ctx, cancel := context.WithCancel(ctx)
	in.onClose(cancel)
	return readAhead(ctx, r, done)
}

// readAhead reads r until it or ctx ends, and then calls done, if not nil.
func readAhead(ctx context.Context, r io.Reader, done func()) io.Reader {
	a := &ahead{ctx: ctx, full: make(chan chunk, chunksAhead), empty: make(chan []byte, chunksAhead)}
	for range chunksAhead {
		a.empty <- nil
	}
	go func() {
		if done != nil {
			defer done()
		}
		for c := (chunk{}); c.err == nil && ctx.Err() == nil; a.full <- c {
			select {
			case c.data = <-a.empty:
			case <-ctx.Done():
				return
			}
			if c.data == nil {
				c.data = make([]byte, chunkSize)
			}
			size := 0
			for size < chunkSize && c.err == nil {
				var n int
				n, c.err = r.Read(c.data[size:])
				size += n
			}
			c.data = c.data[:size]
		}
	}()
	return a
}

func (a *ahead) Read(p []byte) (int, error) {
	for a.used == len(a.data) {
		if a.err != nil {
			return 0, a.err
		}
		if a.data != nil {
			a.empty <- a.data
		}
		select {
		case a.chunk = <-a.full:
		case <-a.ctx.Done():
			a.chunk = chunk{err: a.ctx.Err()}
		}
		a.used = 0
	}
	n := copy(p, a.data[a.used:])
	a.used += n
	return n, nil
}
