package text

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/internal/feed"
)

// segmentBlocks makes the cost of guessing a segment's ends negligible.
const segmentBlocks = 16

// mostSegments in one claim make a run of reads long enough for the system to
// read ahead of it, which matters when the file is not cached.
const mostSegments = 8

// segments scans a file with no worker waiting for another.
//
// The file is cut into equal segments, and the first row start in each is
// guessed. A worker parses from one guess to a later one. The first start is known,
// and a parse from a true start that ends a row exactly at the next guess proves
// that guess true. So if every segment parses, all guesses were right. If one
// does not, the file is scanned again as a stream, which finds the real fault
// with its line, or finds none.
type segments struct {
	*file
	next int64
}

func (s *segments) Worker() feed.Worker { return &segmentWorker{segments: s} }

func (s *segments) Finish(err error) error {
	if _, input := errors.AsType[*fault.InputError](err); input {
		err = feed.ErrRescan
	}
	return s.in.verdict(err)
}

func (s *segments) segmentSize() int64 { return segmentBlocks * int64(s.in.blockSize()) }

type segmentWorker struct {
	*segments
	parser  Parser
	claimed feed.Span
	text    []byte
	block   feed.Block
}

func (w *segmentWorker) Claim(context.Context) error {
	if w.next >= w.end {
		return io.EOF
	}
	// Claims shrink towards the end, so that the workers finish together.
	share := (w.end - w.next) / w.segmentSize() / int64(4*runtime.GOMAXPROCS(0))
	w.claimed = feed.Span{Start: w.next, End: w.next + min(max(share, 1), mostSegments)*w.segmentSize()}
	w.next = w.claimed.End
	return nil
}

// guess returns the first row start in the segment at offset at, or -1.
func (w *segmentWorker) guess(at int64) (int64, error) {
	if at == w.start || at >= w.end {
		return min(at, w.end), nil
	}
	most := min(w.segmentSize(), w.end-at)
	for window := min(4<<10, most); ; window = min(8*window, most) {
		var err error
		w.text, err = w.appendAt(w.text[:0], at-1, int(window))
		if err != nil {
			return 0, err
		}
		if found := w.parser.Guess(w.text); found > 0 {
			return at - 1 + int64(found), nil
		}
		if window == most {
			return -1, nil
		}
	}
}

// firstGuess returns the first row start in the segments between two offsets, or -1.
func (w *segmentWorker) firstGuess(from, to int64) (start int64, err error) {
	for start = -1; start < 0 && err == nil && from < to; from += w.segmentSize() {
		start, err = w.guess(from)
	}
	return start, err
}

func (w *segmentWorker) Read(ctx context.Context, emit func(*feed.Block) error) error {
	if w.parser == nil {
		w.parser, w.block.Origin = w.in.NewParser(), w.file
	}
	pos, err := w.firstGuess(w.claimed.Start, w.claimed.End)
	if err != nil || pos < 0 {
		return err // with no start here, an earlier worker reads on through
	}
	end, err := w.firstGuess(w.claimed.End, math.MaxInt64)
	if err != nil {
		return err
	}

	for w.text = w.text[:0]; pos < end && ctx.Err() == nil; {
		kept := len(w.text)
		size := int(min(int64(w.in.readSize(kept)), end-pos))
		w.text, err = w.appendAt(w.text, pos+int64(kept), size-kept)
		if err != nil {
			return err
		}
		reached := pos + int64(size)
		n, err := parse(w.parser, &w.block, w.text, reached == w.end)
		if err != nil || reached == end && n < size {
			return feed.ErrRescan
		}
		w.block.Base, w.block.Progress = pos, int64(n)
		if err := emit(&w.block); err != nil {
			return err
		}
		w.text = w.text[:copy(w.text, w.text[n:])]
		pos += int64(n)
	}
	return ctx.Err()
}
