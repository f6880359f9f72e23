package text

import (
	"context"
	"io"
	"sync"

	"github.com/keydiff/keydiff/internal/feed"
)

// Drain scans src once, and passes its blocks to emit from several goroutines.
// It returns the scan's verdict.
func Drain(ctx context.Context, src feed.Source, exact bool, workers int, emit func(*feed.Block) error) error {
	scan, err := src.Scan(ctx, exact)
	if err != nil {
		return err
	}
	var (
		mu              sync.Mutex
		claims, failing int
		failure         error // of the earliest piece, which is numbered failing
		group           sync.WaitGroup
	)
	claim := func(w feed.Worker) (piece int, err error) {
		mu.Lock()
		defer mu.Unlock()
		if claims++; failure != nil {
			return claims, io.EOF
		}
		if err := ctx.Err(); err != nil {
			return claims, err
		}
		return claims, w.Claim(ctx)
	}
	for range workers {
		group.Go(func() {
			var piece int
			var err error
			for w := scan.Worker(); err == nil; {
				if piece, err = claim(w); err == nil {
					err = w.Read(ctx, emit)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if err != io.EOF && (failure == nil || piece < failing) { //nolint:errorlint // a wrapped EOF is a fault
				failure, failing = err, piece
			}
		})
	}
	group.Wait()
	return scan.Finish(failure)
}
