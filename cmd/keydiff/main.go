// The certificate that SQL Server makes for itself may have a negative serial number.
//go:debug x509negativeserial=1

// Command keydiff compares large dumps by key and delivers only what changed.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/location"
)

const (
	exitDone        = 0
	exitDifferent   = 1
	exitError       = 2
	exitRefused     = 3
	exitStopped     = 4
	exitInterrupted = 130
)

// interruptGrace is the time that a run has to stop by itself after a signal.
const interruptGrace = 10 * time.Second

// errDifferent is how diff says that its sides differ. It is never printed.
var errDifferent = errors.New("the two sides differ")

// errInterrupted stands for whatever error a signal caused.
var errInterrupted = errors.New("interrupted; whatever was committed stands, so run again to continue")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once, which is as safe as a crash. So
	// does the end of the grace, for a call that cannot be cancelled, such as
	// opening a named pipe.
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(interruptGrace)
		fmt.Fprintln(os.Stderr, "keydiff:", errInterrupted)
		os.Exit(exitInterrupted)
	})
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var profiling profiler
	root := newRootCommand(&profiling)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	profiling.stop(stderr)

	code := exitCode(ctx, err)
	if code > exitDifferent {
		if ctx.Err() != nil {
			err = errInterrupted
		}
		// An address in the wrong place is quoted back as a path or as a flag's value.
		given := slices.Concat(args, slices.Collect(maps.Values(cmd.Annotations)))
		fmt.Fprintln(stderr, "keydiff:", screen.EscapeMessage(location.Redact(err.Error(), given...)))
	}
	return code
}

func exitCode(ctx context.Context, err error) int {
	var refusal *engine.GuardError
	var rejected *engine.RejectedError
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errDifferent):
		return exitDifferent
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.As(err, &refusal):
		return exitRefused
	case errors.Is(err, engine.ErrStopped) && !errors.As(err, &rejected):
		return exitStopped
	}
	return exitError
}
