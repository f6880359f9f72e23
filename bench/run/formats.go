//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/keydiff/keydiff/internal/bench/results"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

func (r *runner) formats() {
	flat := r.input("flat")
	// The readers' buffers may add to the main job's memory.
	bounded := boundedMemory(64 * megabyte)
	for _, c := range []struct {
		name string
		input
	}{{"Parquet, flat", flat.as("parquet")}, {"Parquet, fanout", r.input("fanout").as("parquet")}, {"JSON Lines", flat.as("jsonl")}} {
		r.time(c.name, job{input: c.input}, r.faster(anyLead, c.input), bounded)
	}
	for _, c := range [][2]string{{"tabs", "tsv"}, {"semicolons", "ssv"}, {"bars", "psv"}} {
		r.time(c[0], job{input: flat.as(c[1]), runs: 5}, r.withinPlain(1.1, flat, "time, against commas"))
	}
	for _, c := range [][2]string{{"gzip", "csv.gz"}, {"zstd", "csv.zst"}} {
		r.time(c[0]+" CSV", job{input: flat.as(c[1])}, r.withinUnpacking(c[0], flat.as(c[1])), bounded)
	}
	r.time("Arrow IPC", job{input: flat.as("arrow")})
	r.time("xlsx", job{input: flat.sized(r.rows / 60).as("xlsx")})
	for _, output := range []string{"jsonl", "parquet", "arrow"} {
		r.time("CSV in, ."+output+" out", job{input: flat, output: output}, r.faster(0, flat))
	}
}

// withinUnpacking allows the plain file's time, plus 1.3 times that of the
// faster of the named program and the Go library that keydiff uses.
func (r *runner) withinUnpacking(program string, in input) goal {
	return func(o *outcome) error {
		path, err := r.file(in, workload.New)
		if err != nil {
			return err
		}
		tested, err := execute(r.command(program, "--test", path))
		if err != nil {
			return err
		}
		start := time.Now()
		if err := unpack(program, path); err != nil {
			return err
		}
		alone := min(tested.Seconds, time.Since(start).Seconds())
		plain, err := r.plain(in.as("csv"))
		o.Note = fmt.Sprintf("decompressing alone takes %s", results.Seconds.Format(alone))
		o.limit("time", results.Seconds, o.Seconds, 1.3*alone+plain.Seconds)
		return err
	}
}

func unpack(program, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var text io.ReadCloser
	if program == "gzip" {
		text, err = gzip.NewReader(f)
	} else {
		var d *zstd.Decoder
		d, err = zstd.NewReader(f)
		if err == nil {
			text = d.IOReadCloser()
		}
	}
	if err != nil {
		return err
	}
	defer text.Close()
	_, err = io.Copy(io.Discard, text)
	return err
}
