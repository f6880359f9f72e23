//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/keydiff/keydiff/internal/bench/peers"
	"github.com/keydiff/keydiff/internal/bench/workload"
)

// input names a pair of dumps.
type input struct {
	shape workload.Shape
	rows  int64
	// format is a workload.Format, "parquet", "arrow", "xlsx", "delta" or one of repackings.
	format string
	// fromNothing leaves the old dump without rows.
	fromNothing bool
}

// input returns a shape as CSV, with about as many bytes as "flat" at the usual
// size.
func (r *runner) input(name string) input {
	shape, err := workload.Named(name)
	if err != nil {
		panic(err)
	}
	return input{shape: shape, rows: shape.RowsLike(r.rows), format: "csv"}
}

func (in input) as(format string) input { in.format = format; return in }

func (in input) sized(rows int64) input { in.rows = rows; return in }

func (in input) typed() bool {
	return in.format == "parquet" || in.format == "arrow" || in.format == "delta"
}

func (in input) prefix() string { return fmt.Sprintf("%s-%d-", in.shape.Name, in.rows) }

func (in input) pair() (*workload.Pair, error) { return workload.NewPair(in.shape, in.rows, 1) }

// file returns the path of one side, which it writes unless it exists.
func (r *runner) file(in input, side workload.Side) (string, error) {
	if side == workload.Old && (in.shape.Noise != workload.NoNoise || in.shape.Reordered) {
		in.shape = r.input("flat").shape // only the new side differs from it
	}
	name := in.prefix() + side.String() + "." + in.format
	empty := in.fromNothing && side == workload.Old
	if empty {
		name = "empty-" + name
	}
	path := filepath.Join(r.inputs(), name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	pair, err := in.pair()
	switch {
	case err != nil:
		return "", err
	case empty:
		var header bytes.Buffer
		err = csv.NewWriter(&header).WriteAll([][]string{pair.Columns(side)})
		return path, errors.Join(err, os.WriteFile(path, header.Bytes(), 0o644))
	case workload.Format(in.format).Check() == nil:
		return path, pair.WriteFile(r.ctx, path, side, workload.Format(in.format))
	}

	if repacked, err := r.repack(in, side, path); repacked {
		return path, err
	}
	from, err := r.file(in.as(map[string]string{"parquet": "csv", "arrow": "parquet", "xlsx": "csv"}[in.format]), side)
	if err != nil {
		return "", err
	}
	if in.format == "xlsx" {
		return path, writeSheet(path, from)
	}
	cmd := r.command("duckdb", "-c", fmt.Sprintf("COPY (FROM read_csv('%s')) TO '%s'", filepath.Base(from), name))
	if in.format == "arrow" {
		cmd = r.peer(peers.Polars).Command(r.ctx, "import sys, polars; polars.scan_parquet(sys.argv[1]).sink_ipc(sys.argv[2])", from, path)
	}
	cmd.Dir = r.inputs()
	_, err = execute(cmd)
	return path, err
}

// keepOnly deletes the dumps and lists that are not an input's, but for those of
// "flat" that many cases share.
func (r *runner) keepOnly(in input) error {
	files, err := os.ReadDir(r.inputs())
	for _, f := range files {
		kept := func(in input, formats ...string) bool {
			_, format, _ := strings.Cut(f.Name(), ".")
			return strings.HasPrefix(f.Name(), in.prefix()) && slices.Contains(formats, format)
		}
		if !kept(in, in.format, "csv", "list") && (in.rows > r.rows || !kept(r.input("flat"), "csv", "parquet", "list")) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.inputs(), f.Name())))
		}
	}
	return err
}

// prepare returns the paths of both sides, and the right answer.
func (r *runner) prepare(in input) (old, current string, answer *workload.Answer, err error) {
	pair, err := in.pair()
	if err == nil {
		err = r.keepOnly(in)
	}
	if err == nil {
		old, err = r.file(in, workload.Old)
	}
	if err == nil {
		current, err = r.file(in, workload.New)
		answer = pair.Answer(workload.Question{FirstRun: in.fromNothing})
	}
	return old, current, answer, err
}

func (r *runner) peer(name string) peers.Peer {
	return r.peers[slices.IndexFunc(r.peers, func(p peers.Peer) bool { return p.Name == name })]
}

// writeSheet copies a CSV file into a workbook whose cells are text.
func writeSheet(path, from string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	book := excelize.NewFile()
	defer book.Close()
	sheet, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		return err
	}
	in := csv.NewReader(bufio.NewReader(f))
	for line := 1; ; line++ {
		texts, err := in.Read()
		if errors.Is(err, io.EOF) {
			return errors.Join(sheet.Flush(), book.SaveAs(path))
		} else if err != nil {
			return err
		}
		cells := make([]any, len(texts))
		for i, text := range texts {
			if text != "" {
				cells[i] = text
			}
		}
		if err := sheet.SetRow(fmt.Sprint("A", line), cells); err != nil {
			return err
		}
	}
}
