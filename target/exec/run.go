package exec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/keydiff/keydiff/engine"
)

// outputGrace is how long to wait for the end of a command's output after it
// has exited. A process that it left running may hold the pipe for ever.
const outputGrace = time.Second

func (t *Target) run(ctx context.Context, input *os.File) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, t.options.Timeout)
	defer cancel()

	g, err := newGroup()
	if err != nil {
		return fmt.Errorf("starting the command: %w", err)
	}
	cmd := shell(limited, t.command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, t.options.Stderr, t.options.Stderr
	cmd.Cancel, cmd.WaitDelay = g.kill, outputGrace
	err = g.start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	committed := err == nil || errors.Is(err, exec.ErrWaitDelay)
	g.end(committed)

	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case committed:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("the command timed out after %v on one batch and was killed; if it needs longer, raise --exec-timeout or lower --batch-size", t.options.Timeout)
	case !exited:
		return fmt.Errorf("running the command: %w", err)
	case exit.ExitCode() == ExitTryAgain:
		return fmt.Errorf("the command ended with %w: %w", exit, engine.ErrTransient)
	}
	return fmt.Errorf("the command ended with %w, so its batch is not committed; run again to continue from it", exit)
}
