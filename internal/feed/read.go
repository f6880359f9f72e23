package feed

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/keydiff/keydiff/internal/pool"
)

// Consumer takes the blocks that one worker reads.
type Consumer struct {
	// Add takes a block, which is valid until it returns. Pieces are numbered in
	// the order of the source's rows, and a piece's blocks come in order.
	Add func(piece int, b *Block) error
	// Flush, if set, is called on the worker's goroutine after its last piece.
	Flush func()
}

// Read reads all of src on several workers, and returns the error of the earliest
// piece that failed, whichever worker met it first.
//
// A worker calls newConsumer when it has claimed its first piece. If the source
// guessed wrongly where rows start, Read calls restart, which must discard all that
// the consumers took, and reads the source again with new ones.
func Read(ctx context.Context, src Source, workers int, newConsumer func(worker int) Consumer, restart func()) error {
	inParallel := func(p *pass) error {
		return pool.Run(ctx, workers, func(ctx context.Context, worker int) error {
			p.work(ctx, func() Consumer { return newConsumer(worker) })
			return nil
		})
	}
	err := runPass(ctx, src, false, inParallel)
	if !errors.Is(err, ErrRescan) {
		return err
	}
	restart()
	return runPass(ctx, src, true, inParallel)
}

// Walk passes all of src's blocks to visit, in order, on the caller's goroutine.
func Walk(ctx context.Context, src Source, visit func(*Block) error) error {
	consumer := Consumer{Add: func(_ int, b *Block) error { return visit(b) }}
	return runPass(ctx, src, true, func(p *pass) error {
		p.work(ctx, func() Consumer { return consumer })
		return nil
	})
}

// pass numbers the pieces of one scan, and keeps the error of the earliest one.
type pass struct {
	scan Scan

	claiming sync.Mutex
	claimed  int
	ended    bool

	// failing is apart from claiming, which is held while a claim waits for input.
	failing sync.Mutex
	failed  int
	err     error
}

func runPass(ctx context.Context, src Source, exact bool, runWorkers func(*pass) error) error {
	scan, err := src.Scan(ctx, exact)
	if err != nil {
		return err
	}
	p := &pass{scan: scan}
	err = runWorkers(p)
	err = scan.Finish(cmp.Or(err, p.err, context.Cause(ctx)))
	// A source that was interrupted may have ended early with no error.
	return cmp.Or(context.Cause(ctx), err)
}

// work is one worker's part in the pass.
func (p *pass) work(ctx context.Context, newConsumer func() Consumer) {
	worker := p.scan.Worker()
	piece, ok := p.claim(ctx, worker)
	if !ok {
		return
	}
	consumer := newConsumer()
	add := func(b *Block) error { return consumer.Add(piece, b) }
	for ok {
		p.fail(piece, worker.Read(ctx, add))
		piece, ok = p.claim(ctx, worker)
	}
	if consumer.Flush != nil {
		consumer.Flush()
	}
}

func (p *pass) claim(ctx context.Context, w Worker) (piece int, ok bool) {
	p.claiming.Lock()
	defer p.claiming.Unlock()
	if p.ended || p.hasFailed() || ctx.Err() != nil {
		return 0, false
	}
	piece = p.claimed
	p.claimed++
	err := w.Claim(ctx)
	p.ended = err != nil
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a fault
		p.fail(piece, err)
	}
	return piece, err == nil
}

func (p *pass) hasFailed() bool {
	p.failing.Lock()
	defer p.failing.Unlock()
	return p.err != nil
}

func (p *pass) fail(piece int, err error) {
	p.failing.Lock()
	defer p.failing.Unlock()
	if err != nil && (p.err == nil || piece < p.failed) {
		p.failed, p.err = piece, err
	}
}
