// Package exec delivers changes to a shell command, which can load them into
// anything: a document store, a search index or a REST API.
//
// The command runs once for each batch, with the batch on its standard input as
// JSON Lines. A line is one row: "_op", "_digest" and then the source's columns.
// Exit status 0 commits the batch, ExitTryAgain asks for it again after a pause,
// and any other stops the run.
package exec

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/row"
)

const (
	// DigestField holds the digest of all the rows of a line's key. It is null
	// for a deleted key.
	DigestField = "_digest"
	// ExitTryAgain is EX_TEMPFAIL of sysexits.h.
	ExitTryAgain = 75
	// DefaultTimeout is far above the second or so at which batches aim.
	DefaultTimeout = 10 * time.Minute
)

// Options configures a Target.
type Options struct {
	// Timeout is how long the command may take over one batch before it is
	// killed with every process that it started. The default is DefaultTimeout.
	Timeout time.Duration
	// Stderr gets the command's standard output and standard error. The default
	// is os.Stderr.
	Stderr io.Writer
	// TempDir holds the batch, in a private file. The default is os.TempDir.
	TempDir string
}

// Target is an engine.Target that runs a command. A command line may hold a
// secret, so it never appears in the target's ID or errors.
type Target struct {
	command string
	options Options
	open    bool
	encoder *row.JSONEncoder
	// staged is nil while nothing awaits a Commit.
	staged *stage
}

// New returns a target that runs command with /bin/sh, or on Windows with
// cmd.exe, in this process's folder and environment.
func New(command string, o Options) (*Target, error) {
	if strings.TrimSpace(command) == "" {
		return nil, errors.New("exec: needs a command after the colon")
	}
	if o.Timeout < 0 {
		return nil, fmt.Errorf("the command's timeout is %v, and must be positive", o.Timeout)
	}
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	if o.Stderr == nil {
		o.Stderr = os.Stderr
	}
	return &Target{command: command, options: o}, nil
}

// Open implements engine.Target. What a command has loaded cannot be inspected,
// so a new list needs engine.Options.Init.
func (t *Target) Open(_ context.Context, layout engine.Layout) (engine.TargetInfo, error) {
	if err := names.Reserve(layout.Schema, engine.OpColumn, DigestField); err != nil {
		return engine.TargetInfo{}, err
	}
	t.open = true
	// Lists store this, so it never changes. It is slow and short, so that it is
	// of little use to someone guessing a password in the command.
	fingerprint, err := pbkdf2.Key(sha256.New, strings.TrimSpace(t.command), []byte("keydiff exec target"), 20_000, 5)
	if err != nil {
		return engine.TargetInfo{}, err
	}
	return engine.TargetInfo{ID: fmt.Sprintf("exec:command %x", fingerprint), Contents: engine.Occupied, JSON: true}, t.Close()
}

// Write implements engine.Target. It only stages the batch, so that the command
// never sees a part of one.
func (t *Target) Write(_ context.Context, batch *engine.Batch) (_ []engine.Rejection, err error) {
	if !t.open {
		return nil, errors.New("the target is not open")
	}
	if t.staged == nil {
		t.encoder = row.NewJSONEncoder(batch.Layout.Schema)
		t.staged, err = newStage(t.options.TempDir)
	}
	if err == nil {
		err = t.staged.add(t.encoder, batch)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("staging a batch for the command: %w", err), t.Close())
	}
	return nil, nil
}

// Commit implements engine.Target by running the command on what was written.
// Whatever the outcome, nothing stays staged.
func (t *Target) Commit(ctx context.Context) error {
	if t.staged == nil {
		return nil
	}
	defer t.Close()
	input, err := t.staged.rewind()
	if err != nil {
		return fmt.Errorf("staging a batch for the command: %w", err)
	}
	return t.run(ctx, input)
}

// Close discards anything that was not committed.
func (t *Target) Close() error {
	staged := t.staged
	t.staged = nil
	if staged == nil {
		return nil
	}
	return staged.close()
}
