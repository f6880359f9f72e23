// Command inmemory times the library on Arrow batches that a caller holds, as
// peers/polars-memory times Polars:
//
//	inmemory OLD NEW CHANGES.csv RUNS
//
// It prints the seconds of each run as a JSON array. Loading the table, hashing
// the old one and writing the changes are not timed.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/csv"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/ingest"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 {
		log.Fatal("usage: inmemory OLD NEW CHANGES.csv RUNS")
	}
	runs, err := strconv.Atoi(os.Args[4])
	if err == nil {
		err = run(context.Background(), os.Args[1], os.Args[2], os.Args[3], runs)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, oldPath, newPath, out string, runs int) error {
	schema, old, err := load(ctx, oldPath)
	if err != nil {
		return err
	}
	_, table, err := load(ctx, newPath)
	if err != nil {
		return err
	}
	var seconds []float64
	var changes []arrow.RecordBatch
	for range runs {
		// Reading changes puts their keys in doubt, so each run has its own list.
		list, err := engine.Open("", engine.Options{Key: []string{"id"}})
		if err != nil {
			return err
		}
		_, err = list.Snapshot(ctx, engine.FromBatches(schema, old...))
		if err == nil {
			runtime.GC()
			start := time.Now()
			changes, err = compare(ctx, list, engine.FromBatches(schema, table...))
			seconds = append(seconds, time.Since(start).Seconds())
		}
		if err := errors.Join(err, list.Close()); err != nil {
			return err
		}
	}
	if err := writeCSV(out, changes); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(seconds)
}

func load(ctx context.Context, path string) (*arrow.Schema, []arrow.RecordBatch, error) {
	src, err := ingest.Open(ctx, path, ingest.Options{})
	if err != nil {
		return nil, nil, err
	}
	defer src.Release()
	var batches []arrow.RecordBatch
	for src.Next() {
		src.RecordBatch().Retain()
		batches = append(batches, src.RecordBatch())
	}
	return src.Schema(), batches, src.Err()
}

// compare returns the changes as Arrow batches.
func compare(ctx context.Context, list *engine.List, src engine.Source) ([]arrow.RecordBatch, error) {
	defer src.Release()
	changes, err := list.Compare(ctx, src)
	if err != nil {
		return nil, err
	}
	defer changes.Close()
	var records []arrow.RecordBatch
	for batch, err := range changes.Batches(ctx) {
		if err != nil {
			return nil, err
		}
		record, err := batch.Record()
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func writeCSV(path string, records []arrow.RecordBatch) error {
	if len(records) == 0 {
		return errors.New("no key differs")
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := csv.NewWriter(f, records[0].Schema(), csv.WithHeader(true), csv.WithNullWriter(""))
	for _, record := range records {
		err = errors.Join(err, w.Write(record))
	}
	return errors.Join(err, w.Flush(), f.Close())
}
