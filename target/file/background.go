package file

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/keydiff/keydiff/internal/pool"
)

// bufferSize makes system calls and hand-overs rare, and keeps both buffers in
// cache.
const bufferSize = 512 << 10

// backgroundWriter fills one buffer while the pool writes the other. An error is
// reported by a later call.
type backgroundWriter struct {
	w              io.Writer
	filling, spare []byte
	writing        pool.Task // nil before the first write
	err            error
}

func (b *backgroundWriter) Write(p []byte) (int, error) {
	rest := p
	for b.err == nil && len(b.filling)+len(rest) > bufferSize {
		n := bufferSize - len(b.filling)
		b.filling, rest = append(b.filling, rest[:n]...), rest[n:]
		b.handOver()
	}
	if b.err != nil {
		return 0, b.err
	}
	b.filling = append(b.filling, rest...)
	return len(p), nil
}

func (b *backgroundWriter) handOver() {
	b.wait()
	if b.err != nil {
		return
	}
	full := b.filling
	b.filling, b.spare = b.spare[:0], full
	b.writing = pool.Go(context.Background(), func() error {
		_, err := b.w.Write(full)
		return err
	})
}

func (b *backgroundWriter) wait() {
	if b.writing != nil {
		b.err = cmp.Or(b.err, b.writing.Wait())
	}
}

func (b *backgroundWriter) flush() error {
	b.handOver()
	b.wait()
	return b.err
}

// stop drops what is buffered, and fails every later write.
func (b *backgroundWriter) stop() {
	b.wait()
	b.err = os.ErrClosed
}
