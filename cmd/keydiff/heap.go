package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// ballastSize is never touched, so it is not resident. The engine's tables are
// off the Go heap, which is then so small that without a ballast the collector
// would run every few megabytes.
const ballastSize = 12 << 20

// tuneHeap sets up the collector for a run with this budget, or 0 for the
// default. GOGC and GOMEMLIMIT win. The caller calls done after the run.
func tuneHeap(budget int64) (done func()) {
	var ballast []byte
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, ballastSize)
	}
	if budget > 0 && os.Getenv("GOMEMLIMIT") == "" {
		// The engine's tables take the larger part of the budget.
		debug.SetMemoryLimit(budget/2 + int64(len(ballast)))
	}
	return func() { runtime.KeepAlive(ballast) }
}
