package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pkg/profile"
	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
)

// profiler records the profile that --profile asks for.
type profiler struct {
	mode, dir string
	path      string
	running   interface{ Stop() }
}

func (p *profiler) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&p.mode, "profile", "", "record a profile of this `MODE`: cpu, mem, block, mutex or trace")
	flags.StringVar(&p.dir, "profile-dir", ".", "write the profile in `DIR`")
	completeWith(root, "profile", "cpu", "mem", "block", "mutex", "trace")
}

func (p *profiler) start(cmd *cobra.Command) error {
	if p.mode == "" {
		return refuseUnused(cmd, "without --profile", "profile-dir")
	}
	mode, ok := map[string]struct {
		option func(*profile.Profile)
		file   string
	}{
		"cpu":   {profile.CPUProfile, "cpu.pprof"},
		"mem":   {allocations, "mem.pprof"},
		"block": {profile.BlockProfile, "block.pprof"},
		"mutex": {profile.MutexProfile, "mutex.pprof"},
		"trace": {profile.TraceProfile, "trace.out"},
	}[p.mode]
	if !ok {
		return fmt.Errorf("--profile %q: the modes are cpu, mem, block, mutex and trace", p.mode)
	}
	// The package exits with status 1, which means "different", if it cannot
	// create its file, so find that out first.
	p.path = filepath.Join(p.dir, mode.file)
	err := os.MkdirAll(p.dir, 0o777)
	if err == nil {
		err = os.WriteFile(p.path, nil, 0o666)
	}
	if err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	p.running = profile.Start(mode.option, profile.ProfilePath(p.dir), profile.NoShutdownHook, profile.Quiet)
	return nil
}

// allocations needs a rate of its own: MemProfileAllocs alone samples nothing.
func allocations(p *profile.Profile) {
	profile.MemProfile(p)
	profile.MemProfileAllocs(p)
}

func (p *profiler) stop(stderr io.Writer) {
	if p.running != nil {
		if p.mode == "mem" {
			runtime.GC() // allocations reach the profile only at a collection
		}
		p.running.Stop()
		fmt.Fprintln(stderr, "profile written to", screen.Escape(p.path))
	}
}
