package workload

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/pool"
)

// Depth is how closely CheckChanges looks.
type Depth uint8

// The depths.
const (
	// EveryCell wants every row of each differing key, cell for cell.
	EveryCell Depth = iota
	// EveryRow wants those rows, but looks only at their operations and keys, so
	// that typed values may be spelt in any way.
	EveryRow
	// EveryKey wants one row for each differing key.
	EveryKey
)

// tally is a checksum of rows that ignores the order of rows and of columns.
type tally struct {
	rows, sum, row uint64
}

func (t *tally) cell(column uint64, text []byte) {
	if len(text) > 0 {
		t.row += mix(xxh3.Hash(text) + column)
	}
}

func (t *tally) endRow(op string) {
	*t = tally{rows: t.rows + 1, sum: t.sum + mix(t.row+xxh3.HashString(op))}
}

// CheckChanges reads changes as CSV, with the operation in the first column,
// and returns an error unless they are the right ones, in any order.
func (a *Answer) CheckChanges(changes io.Reader, depth Depth) error {
	var want tally
	counting := pool.Go(context.Background(), func() error {
		want = a.tally(depth)
		return nil
	})
	got, err := a.readTally(changes, depth)
	err = errors.Join(err, counting.Wait())
	switch {
	case err != nil:
		return err
	case got.rows != want.rows:
		return fmt.Errorf("the changes have %d rows, but should have %d", got.rows, want.rows)
	case got != want:
		return errors.New("the changes have the right number of rows, but not the right ones")
	}
	return nil
}

// CheckFile is CheckChanges for a file.
func (a *Answer) CheckFile(path string, depth Depth) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return a.CheckChanges(f, depth)
}

func (a *Answer) tally(depth Depth) tally {
	var t tally
	var text []byte
	p := a.pair
	for key := range p.keys {
		f, asked := a.fate(key)
		if !asked || f == unchanged {
			continue
		}
		rows := p.rowCount(key)
		if f == deleted || depth == EveryKey {
			rows = 1
		}
		for nth := range rows {
			r := p.record(New, key, nth, p.fate(key))
			for i := range p.columns {
				if p.columns[i].isKey() || depth == EveryCell && f != deleted {
					text, _ = p.cell(text[:0], &r, i)
					t.cell(uint64(i), text)
				}
			}
			t.endRow(string(f))
		}
	}
	return t
}

func (a *Answer) readTally(changes io.Reader, depth Depth) (tally, error) {
	var t tally
	in := csv.NewReader(bufio.NewReaderSize(changes, 1<<16))
	in.ReuseRecord = true
	header, err := in.Read()
	if err != nil {
		return t, fmt.Errorf("the changes have no header: %w", err)
	}
	type place struct{ column, at int }
	var places []place
	for i, c := range a.pair.columns {
		if at := slices.Index(header, c.name); at >= 0 && (c.isKey() || depth == EveryCell) {
			places = append(places, place{i, at})
		}
	}
	var text []byte
	for {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return t, err
		}
		for _, p := range places {
			text = append(text[:0], cells[p.at]...)
			t.cell(uint64(p.column), text)
		}
		t.endRow(cells[0])
	}
}
