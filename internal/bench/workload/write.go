package workload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/keydiff/keydiff/internal/pool"
)

// Format is a file extension without its first dot: "csv", "tsv", "ssv"
// (semicolons), "psv" (bars) or "jsonl", and then ".gz" or ".zst" if wanted.
type Format string

// CSV is the format of the main job.
const CSV Format = "csv"

// Delimiter returns the byte between cells, or 0 if the format has none.
func (f Format) Delimiter() byte {
	text, _, _ := strings.Cut(string(f), ".")
	return map[string]byte{"csv": ',', "tsv": '\t', "ssv": ';', "psv": '|'}[text]
}

// Check returns an error unless Write knows the format.
func (f Format) Check() error {
	text := strings.TrimSuffix(string(f), ".gz")
	if text == string(f) {
		text = strings.TrimSuffix(text, ".zst")
	}
	if text != "jsonl" && (f.Delimiter() == 0 || filepath.Ext(text) != "") {
		return fmt.Errorf("cannot generate %q; use csv, tsv, ssv, psv or jsonl, with .gz or .zst if wanted", string(f))
	}
	return nil
}

// WriteFile writes one side to a file, which appears whole or not at all.
func (p *Pair) WriteFile(ctx context.Context, path string, side Side, format Format) error {
	f, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(p.Write(ctx, f, side, format), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Write writes one side, using every core.
func (p *Pair) Write(ctx context.Context, w io.Writer, side Side, format Format) error {
	if err := format.Check(); err != nil {
		return err
	}
	var packed io.WriteCloser
	switch filepath.Ext(string(format)) {
	case ".gz":
		packed = gzip.NewWriter(w)
	case ".zst":
		packed, _ = zstd.NewWriter(w) // fails only on a bad option
	default:
		return p.write(ctx, w, p.newEncoder(side, format))
	}
	return errors.Join(p.write(ctx, packed, p.newEncoder(side, format)), packed.Close())
}

// write deals chunks out to the workers in turn, and collects them in turn.
func (p *Pair) write(ctx context.Context, w io.Writer, e *encoder) error {
	if _, err := w.Write(e.header()); err != nil {
		return err
	}
	chunk := uint64(p.Shape.RowsLike(4096))
	lanes := make([]chan []byte, runtime.GOMAXPROCS(0))
	for i := range lanes {
		lanes[i] = make(chan []byte, 2)
	}
	encode := func(ctx context.Context, lane int) {
		// One buffer is being filled, two are queued and one is being written.
		var buffers [4][]byte
		for n, at := 0, uint64(lane)*chunk; at < p.slots; n, at = (n+1)%len(buffers), at+uint64(len(lanes))*chunk {
			buffers[n] = e.rows(buffers[n][:0], at, min(at+chunk, p.slots))
			select {
			case lanes[lane] <- buffers[n]:
			case <-ctx.Done():
				return
			}
		}
	}
	return pool.Run(ctx, len(lanes)+1, func(ctx context.Context, worker int) error {
		if worker < len(lanes) {
			encode(ctx, worker)
			return nil
		}
		for n := uint64(0); n*chunk < p.slots; n++ {
			select {
			case text := <-lanes[n%uint64(len(lanes))]:
				if _, err := w.Write(text); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}

// encoder turns the rows of one side into text.
type encoder struct {
	*Pair
	side      Side
	order     []int
	shuffle   shuffle
	delimiter byte
	newline   string
}

func (p *Pair) newEncoder(side Side, format Format) *encoder {
	e := &encoder{
		Pair: p, side: side, order: p.order(side), shuffle: newShuffle(p.slots, p.seed+1+uint64(side)),
		delimiter: format.Delimiter(), newline: "\n",
	}
	if p.Shape.Quoted {
		e.newline = "\r\n"
	}
	return e
}

func (e *encoder) header() []byte {
	if e.delimiter == 0 {
		return nil
	}
	quote := ""
	if e.Shape.Quoted {
		quote = `"`
	}
	return []byte(quote + strings.Join(e.Columns(e.side), quote+string(e.delimiter)+quote) + quote + e.newline)
}

func (e *encoder) rows(dst []byte, from, to uint64) []byte {
	for at := from; at < to; at++ {
		slot := at
		if !e.Shape.Sorted {
			slot = e.shuffle.at(at)
		}
		key, nth := e.locate(slot)
		f := e.fate(key)
		if !f.on(e.side) {
			continue
		}
		if r := e.record(e.side, key, nth, f); e.delimiter == 0 {
			dst = e.object(dst, &r)
		} else {
			dst = e.line(dst, &r)
		}
	}
	return dst
}

func (e *encoder) line(dst []byte, r *record) []byte {
	for _, i := range e.order {
		start := len(dst)
		var null bool
		if e.Shape.Quoted {
			dst = append(dst, '"')
		}
		dst, null = e.cell(dst, r, i)
		switch {
		case null:
			dst = dst[:start]
		case e.Shape.Quoted:
			if text := dst[start+1:]; e.columns[i].kind == note && bytes.IndexByte(text, '"') >= 0 {
				dst = append(dst[:start+1], bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
			}
			dst = append(dst, '"')
		case len(dst) == start:
			dst = append(dst, `""`...)
		}
		dst = append(dst, e.delimiter)
	}
	return append(dst[:len(dst)-1], e.newline...)
}

func (e *encoder) object(dst []byte, r *record) []byte {
	dst = append(dst, '{')
	for _, i := range e.order {
		c := &e.columns[i]
		dst = append(append(append(dst, '"'), c.name...), `":"`...)
		start := len(dst)
		var null bool
		dst, null = e.cell(dst, r, i)
		switch {
		case null:
			dst = append(dst[:start-1], "null"...)
		case len(dst) > start && dst[start] != 'N' && c.bare(): // the text NULL needs its quotes
			dst = append(dst[:start-1], dst[start:]...)
		case c.kind == note && e.Shape.Quoted:
			// Go and JSON escape a quote and a newline alike.
			dst = strconv.AppendQuote(dst[:start-1], string(dst[start:]))
		default:
			dst = append(dst, '"')
		}
		dst = append(dst, ',')
	}
	return append(append(dst[:len(dst)-1], '}'), e.newline...)
}
