package file

import (
	"io"

	"github.com/keydiff/keydiff/engine"
)

// output is the chain from rows to a destination's bytes. Rows are formatted by
// the caller, while another goroutine compresses and writes.
type output struct {
	rows       rowWriter
	buffer     *backgroundWriter
	compressor io.WriteCloser
}

func newOutput(w io.Writer, enc encoding, layout engine.Layout) (*output, error) {
	var o output
	var err error
	if enc.compress != nil {
		o.compressor, err = enc.compress(w)
		if err != nil {
			return nil, err
		}
		w = o.compressor
	}
	o.buffer = &backgroundWriter{w: w}
	rows, err := enc.format(o.buffer, layout)
	if err != nil {
		o.abandon()
		return nil, err
	}
	o.rows = rows
	return &o, nil
}

func (o *output) finish() error {
	if err := o.rows.finish(); err != nil {
		return err
	}
	if err := o.buffer.flush(); err != nil || o.compressor == nil {
		return err
	}
	return o.compressor.Close()
}

// abandon stops all writing. It leaves a compressed stream without its end, so
// that a reader of a pipe can tell that it was cut off.
func (o *output) abandon() {
	o.buffer.stop()
	if c, ok := o.rows.(io.Closer); ok {
		c.Close()
	}
}
