package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/internal/settings"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status --state DIR",
		Short: "Verify a hash list and describe it",
		Long: `Verify every checksum of a hash list, and show its key, columns, rules, target,
counts, keys in doubt and recent runs. A key is in doubt if a run sent it and
saw no commit; the next sync delivers it again.`,
		Example: `  keydiff status --state state
  keydiff status --job nightly.toml --json`,
	}
	var j job
	var state string
	j.bind(cmd, func() error {
		if state == "" {
			return usageError(cmd, errors.New("--state must name the folder of the hash list"))
		}
		status, err := j.kinds.Status(cmd.Context(), state)
		if err != nil {
			return err
		}
		return j.print(statusResult{status})
	})
	addGroup(cmd, "General", func() {
		addStateFlag(cmd, &state)
		addJobFlag(cmd)
		cmd.Flags().BoolVar(&j.json, "json", false, "print the status as one JSON object")
	})
	return cmd
}

type statusResult struct{ engine.Status }

func (r statusResult) show(s *screen.Screen) {
	field := func(name, text string) {
		if text != "" {
			s.Hang(screen.Bold.Of(screen.Pad(name, max(10, len(name)+1))), screen.Plain.Of(text))
		}
	}
	field("key", strings.Join(r.Key, ", "))
	field("columns", strings.Join(r.Columns, ", "))
	field("rules", r.rules())
	field("target", cmp.Or(r.Target, "none yet"))
	for _, setting := range settings.All {
		if items := setting.Items(&r.Options); setting.Label != "" && len(items) > 0 {
			field(setting.Label, cmp.Or(setting.On, strings.Join(items, ", ")))
		}
	}
	if r.KeysInTarget {
		field("digests", "in the target, so the list has only settings")
	}
	if last := r.Cutoffs.LastFull; !last.IsZero() {
		field("last full", last.Local().Format(time.DateTime)+" ("+humanize.Time(last)+")")
	}
	if r.Cutoffs.FullPending {
		field("next run", "full, since the last one was not all delivered")
	}
	for _, c := range r.Cutoffs.Instances {
		field("cutoff", cmp.Or(c.Value, "none")+" on "+c.Instance)
	}
	field("keys", humanize.Comma(r.Keys))
	field("rows", humanize.Comma(r.Rows))
	field("in doubt", humanize.Comma(r.InDoubt))
	field("size", fmt.Sprintf("%s in format %d, verified", humanize.IBytes(uint64(r.Bytes)), r.FormatVersion))
	if len(r.Runs) > 0 {
		s.Line()
		s.Line(screen.Bold.Of("recent runs"))
	}
	for _, run := range slices.Backward(r.Runs) {
		s.Hang(screen.Plain.Of("  "+run.Started.Local().Format(time.DateTime)+"  "), screen.Plain.Of(describeRun(run)))
	}
}

// rules spells the comparison rules as flags, with the type of every typed column.
func (r statusResult) rules() string {
	var v settings.Values
	settings.Copy(&v, &r.Options)
	return settings.Values{Rules: v.Rules, Types: r.Types}.Flags(settings.Digests)
}

func describeRun(run engine.Run) string {
	sum := run.Summary
	text := fmt.Sprintf("%s of %s in %.1f s", run.Kind, excerpt.Count(sum.Rows, "row"), run.Seconds)
	if run.Kind == "sync" {
		text += fmt.Sprintf(": %s added, %s changed, %s deleted", humanize.Comma(sum.Added), humanize.Comma(sum.Changed), humanize.Comma(sum.Deleted))
	}
	if sum.Remaining > 0 {
		text += ", " + humanize.Comma(sum.Remaining) + " left"
	}
	return text
}
