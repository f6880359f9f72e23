package feed_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/internal/feed"
)

// counter is a source whose piece i is one block with Base i.
type counter struct {
	pieces       int
	end          error
	read         func(piece int) error
	guessesWrong bool

	exact bool
	next  int
}

func (*counter) Schema() *arrow.Schema { return nil }

func (c *counter) Scan(_ context.Context, exact bool) (feed.Scan, error) {
	c.exact, c.next = exact, 0
	return c, nil
}

func (c *counter) Worker() feed.Worker { return &counterWorker{counter: c} }

func (c *counter) Finish(err error) error {
	if c.guessesWrong && !c.exact {
		return feed.ErrRescan
	}
	return err
}

type counterWorker struct {
	*counter
	piece int
}

func (w *counterWorker) Claim(context.Context) error {
	if w.next == w.pieces {
		return w.end
	}
	w.piece = w.next
	w.next++
	return nil
}

func (w *counterWorker) Read(_ context.Context, emit func(*feed.Block) error) error {
	if w.read != nil {
		return w.read(w.piece)
	}
	return emit(&feed.Block{Base: int64(w.piece)})
}

func TestReadNumbersPiecesAndStartsAgainAfterAWrongGuess(t *testing.T) {
	got := make([]int64, 100)
	src := &counter{pieces: len(got), end: io.EOF, guessesWrong: true}
	err := feed.Read(t.Context(), src, 4, func(int) feed.Consumer {
		return feed.Consumer{Add: func(piece int, b *feed.Block) error {
			got[piece] += b.Base - int64(piece) + 1
			return nil
		}}
	}, func() { clear(got) })
	if err != nil || !src.exact || !slices.Equal(got, slices.Repeat([]int64{1}, len(got))) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReadReportsTheEarliestPieceThatFailed(t *testing.T) {
	secondFailed := make(chan struct{})
	src := &counter{pieces: 2, end: io.EOF, read: func(piece int) error {
		if piece == 0 {
			<-secondFailed
		} else {
			defer close(secondFailed)
		}
		return fmt.Errorf("piece %d", piece)
	}}
	err := feed.Read(t.Context(), src, 2, func(int) feed.Consumer { return feed.Consumer{} }, nil)
	if err == nil || err.Error() != "piece 0" {
		t.Errorf("got %v", err)
	}
}

func TestOnlyASourceThatEndedByItselfIsWhole(t *testing.T) {
	cutOff := fmt.Errorf("the connection closed: %w", io.EOF)
	if err := feed.Walk(t.Context(), &counter{end: cutOff}, nil); !errors.Is(err, cutOff) {
		t.Errorf("after a wrapped EOF: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := feed.Walk(ctx, &counter{pieces: 3, end: io.EOF}, func(*feed.Block) error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}
