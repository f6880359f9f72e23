package file

import (
	"io"
	"os"
)

// relaySize makes system calls and hand-overs rare, and keeps both buffers in
// cache.
const relaySize = 512 << 10

// relay is a buffered writer that fills one buffer while another goroutine
// writes the other. An error is reported by a later call.
type relay struct {
	w              io.Writer
	filling, spare []byte
	// written holds the result of the last write, except while one is under way.
	written chan error
	err     error
}

func newRelay(w io.Writer) *relay {
	r := &relay{w: w, written: make(chan error, 1)}
	r.written <- nil
	return r
}

func (r *relay) Write(p []byte) (int, error) {
	rest := p
	for r.err == nil && len(r.filling)+len(rest) > relaySize {
		n := relaySize - len(r.filling)
		r.filling, rest = append(r.filling, rest[:n]...), rest[n:]
		r.handOver()
	}
	if r.err != nil {
		return 0, r.err
	}
	r.filling = append(r.filling, rest...)
	return len(p), nil
}

func (r *relay) handOver() {
	if r.wait(); r.err != nil {
		return
	}
	<-r.written
	full := r.filling
	r.filling, r.spare = r.spare[:0], full
	go func() {
		_, err := r.w.Write(full)
		r.written <- err
	}()
}

func (r *relay) wait() {
	if err := <-r.written; r.err == nil {
		r.err = err
	}
	r.written <- nil
}

func (r *relay) flush() error {
	r.handOver()
	r.wait()
	return r.err
}

// stop drops what is buffered, and fails every later write.
func (r *relay) stop() {
	r.wait()
	r.err = os.ErrClosed
}
