package main

import (
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/internal/jsontext"
)

// version is set by the linker in a release.
var version string

func newRootCommand(profiling *profiler) *cobra.Command {
	root := &cobra.Command{
		Use:   "keydiff",
		Short: "Compare large dumps by key and deliver only what changed",
		Long: `keydiff hashes all the rows of each key in a dump, compares the digests with a
stored hash list, and delivers only the keys that were added, changed or deleted.

Exit codes: 0 done, 1 diff found a difference, 2 error, 3 refused by a guard,
4 stopped by --max-batches, 130 interrupted.`,
		Example: `  # See what changed between two dumps
  keydiff diff monday.csv tuesday.csv -k id

  # Keep a table equal to a nightly dump
  keydiff sync people.csv -k id --state state --to sqlite:people.db#people`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          knownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SuggestionsMinimumDistance: 2,
		PersistentPreRunE:          func(cmd *cobra.Command, _ []string) error { return profiling.start(cmd) },
	}
	root.SetFlagErrorFunc(usageError)
	profiling.addFlags(root)
	root.AddCommand(newSyncCommand(), newSnapshotCommand(), newDiffCommand(), newStatusCommand())
	root.AddCommand(newGenerateCommand(), newSparkCommand(), newBenchCommand())
	takeOnce(root.PersistentFlags())
	for _, cmd := range root.Commands() {
		takeOnce(cmd.Flags())
	}
	return root
}

func knownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %q?", args[0], near[0])
	}
	return usageError(root, fmt.Errorf("unknown command %q", args[0]))
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}

// completeWith makes the shell offer choices as the values of a flag.
func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	// This fails only for a flag that does not exist.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func completeWithFolders(cmd *cobra.Command, flag string) { cobra.CheckErr(cmd.MarkFlagDirname(flag)) }

// printJSON writes v as one line.
func printJSON(w io.Writer, v any) error {
	line, err := jsontext.Marshal(v)
	if err == nil {
		_, err = w.Write(line)
	}
	return err
}
