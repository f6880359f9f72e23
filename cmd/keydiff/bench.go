package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
	"github.com/keydiff/keydiff/internal/bench/machine"
	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/timing"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

type benchFlags struct {
	options                 machine.Options
	rows                    workload.Rows
	format, report, compare string
	asJSON, peers, quiet    bool
}

func newBenchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure how fast this machine runs each stage of a sync",
		Long: `Generate a pair of dumps in a temporary folder, and time each stage of a sync
(read, scan, hash, fold, commit) and the whole job, from one worker to all cores.
Every answer is checked. It takes under a minute and up to 2 GB of disk.`,
		Example: `  # Measure this machine, and draw the scaling charts
  keydiff bench --report bench.html

  # Time DuckDB and Polars too, where they are installed
  keydiff bench --peers

  # Set two results side by side
  keydiff bench --json > laptop.json
  keydiff bench --compare laptop.json server.json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if f.compare == "" && len(args) > 0 || len(args) > 1 {
				return usageError(cmd, errors.New("bench takes no arguments but the two results of --compare"))
			}
			return nil
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.Var(&f.rows, "rows", "use `N` rows, such as 6M (default: 3M to 8M, by the number of cores)")
	flags.StringVar(&f.options.Shape, "shape", "flat", "the `NAME` of a shape of keydiff generate")
	flags.IntVarP(&f.options.Workers, "workers", "j", 0, "go up to `N` workers (default: all cores)")
	flags.IntVar(&f.options.Runs, "runs", 0, "time each stage `N` times (default: up to 9, as time allows)")
	flags.StringVar(&f.options.Dir, "dir", "", "keep the dumps and the list in `DIR` meanwhile (default: the temporary folder)")
	flags.BoolVar(&f.peers, "peers", false, "time DuckDB and Polars too, where they are installed")
	flags.StringVar(&f.format, "format", "table", "print the result as `FORMAT`: table, json, benchstat or html")
	flags.BoolVar(&f.asJSON, "json", false, "the same as --format json")
	flags.StringVar(&f.report, "report", "", "also write a page with scaling charts to `FILE.html`")
	flags.StringVar(&f.compare, "compare", "", "set the result in `FILE.json` beside a second one, or beside a new run")
	flags.BoolVar(&f.quiet, "quiet", false, "show no progress")
	completeWith(cmd, "format", "table", "json", "benchstat", "html")
	cmd.MarkFlagsMutuallyExclusive("json", "format", "compare")
	return cmd
}

func (f *benchFlags) run(cmd *cobra.Command, args []string) error {
	if f.asJSON {
		f.format = "json"
	}
	write, known := map[string]func(io.Writer, *timing.Report) error{
		"table": printBenchTable, "benchstat": machine.WriteBenchstat, "html": machine.WriteHTML,
		"json": func(w io.Writer, r *timing.Report) error { return printJSON(w, r) },
	}[f.format]
	const mostWorkers = 4096
	switch {
	case !known:
		return fmt.Errorf("--format %q: the formats are table, json, benchstat and html", f.format)
	case f.options.Workers < 0 || f.options.Workers > mostWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	case f.options.Runs < 0:
		return errors.New("--runs must be at least 1")
	case f.report != "" && (filepath.Ext(f.report) != ".html" || len(args) > 0):
		return errors.New("--report takes a file that ends in .html, and shows a new run")
	}
	if f.compare != "" {
		first, err := readBenchResult(f.compare)
		if err != nil {
			return err
		}
		write = func(w io.Writer, second *timing.Report) error { return printBenchComparison(w, first, second) }
		if len(args) > 0 {
			second, err := readBenchResult(args[0])
			if err != nil {
				return err
			}
			return write(cmd.OutOrStdout(), second)
		}
		// A new run does the same work, unless it is told otherwise.
		if !cmd.Flags().Changed("shape") {
			f.options.Shape = first.Shape
		}
		f.rows = cmp.Or(f.rows, workload.Rows(first.Rows))
	}

	result, err := f.measure(cmd)
	if err != nil {
		return err
	}
	if err := write(cmd.OutOrStdout(), result); err != nil || f.report == "" {
		return err
	}
	var page bytes.Buffer
	if err := machine.WriteHTML(&page, result); err != nil {
		return err
	}
	return os.WriteFile(f.report, page.Bytes(), 0o666)
}

func (f *benchFlags) measure(cmd *cobra.Command) (*timing.Report, error) {
	status := screen.New(cmd.ErrOrStderr())
	f.options.Rows = int64(f.rows)
	if f.peers {
		f.options.Peers = peers.Installed(cmd.Context())
		if len(f.options.Peers) == 0 {
			status.Wrap("", screen.Plain.Of("no peer to time: duckdb is not on PATH, and python3 cannot import polars"))
		}
	}
	if !f.quiet && status.Columns > 0 {
		f.options.Status = func(step string) { status.Redraw(screen.Dim.Of(step)) }
		defer status.Redraw()
	}
	result, err := machine.Measure(cmd.Context(), f.options)
	if err != nil {
		return nil, err
	}
	result.Version = buildVersion()
	return result, nil
}

func readBenchResult(path string) (*timing.Report, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	result, err := timing.ParseReport(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a result of keydiff bench --json: %w", path, err)
	}
	return result, nil
}
