// Package pool runs all of keydiff's parallel work, on one pond pool. A panic in
// a task becomes its error, and a task's time is charged to its stage in CPU
// profiles and traces.
package pool

import (
	"context"
	"runtime/pprof"
	"runtime/trace"
	"sync/atomic"

	"github.com/alitto/pond/v2"
)

// shared has no limit of its own, and keeps no idle goroutine. Each call says how
// many workers it takes, so a task may start and await others without deadlock.
var shared = pond.NewPool(0)

const stageLabel = "stage"

// Stage calls work, and names the stage that it and its tasks belong to.
func Stage(ctx context.Context, name string, work func(context.Context) error) (err error) {
	pprof.Do(ctx, pprof.Labels(stageLabel, name), func(ctx context.Context) {
		defer trace.StartRegion(ctx, name).End()
		err = work(ctx)
	})
	return err
}

// Task is work that has been started. Wait returns its error, or its panic as an
// error, and may be called more than once. Done is closed when it has ended.
type Task = pond.Task

// Go starts work beside the caller. The context only names its stage: the work
// runs even if that has been cancelled.
func Go(ctx context.Context, work func() error) Task {
	return shared.SubmitErr(func() error {
		if stage, ok := pprof.Label(ctx, stageLabel); ok {
			pprof.SetGoroutineLabels(ctx)
			defer trace.StartRegion(ctx, stage).End()
		}
		return work()
	})
}

// Run calls work on each of the workers at once, and waits for them all. The first
// error or panic cancels the others' context, and is returned. So is the cause of
// a ctx that ended meanwhile.
func Run(ctx context.Context, workers int, work func(ctx context.Context, worker int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ended := make(chan int, workers)
	tasks := make([]Task, workers)
	for i := range tasks {
		tasks[i] = Go(ctx, func() error {
			defer func() { ended <- i }()
			return work(ctx, i)
		})
	}
	for range tasks {
		if err := tasks[<-ended].Wait(); err != nil {
			cancel(err)
		}
	}
	return context.Cause(ctx)
}

// Share hands the items 0 to items-1, in order, to whichever worker is free. Each
// worker calls newVisit once, so that its visit can keep buffers of its own. No
// item is started after an error. Errors are as for Run.
func Share(ctx context.Context, workers, items int, newVisit func(worker int) (visit func(item int) error)) error {
	var taken atomic.Int64
	return Run(ctx, min(workers, items), func(ctx context.Context, worker int) error {
		visit := newVisit(worker)
		for ctx.Err() == nil {
			item := int(taken.Add(1) - 1)
			if item >= items {
				break
			}
			if err := visit(item); err != nil {
				return err
			}
		}
		return nil
	})
}
