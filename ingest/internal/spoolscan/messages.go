package spoolscan

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"sync/atomic"

	"github.com/keydiff/keydiff/fault"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/internal/feed"
)

var serverError = regexp.MustCompile(`^(ERROR( at line \d+)?:\s*$|(ORA-\d{5}|SP2-\d{4}|TNS-\d{5}): |Msg \d+, Level \d+|Sqlcmd: Error: )`)

// CheckMessage refuses a line that is an error of the server or of its client.
func CheckMessage(line []byte) error {
	if len(line) < 6 || bytes.IndexByte([]byte("EOSTM"), line[0]) < 0 || !serverError.Match(line) {
		return nil
	}
	return fmt.Errorf("the export failed, since the spool holds the error %.200q; run it again", bytes.TrimSpace(line))
}

// rowCount is how either program words its count, in any language.
var rowCount = regexp.MustCompile(`^(?:(\d+) ?[^\d,;|\t]+[.。]|\((\d+) ?[^\d,;|\t]+\))$`)

// Footer finds the count of rows in the tail of a spool. It returns where that line starts,
// or -1. In another language than English, a blank line must come before it.
func Footer(tail []byte) (start int, rows int64) {
	for len(tail) > 0 {
		start = bytes.LastIndexByte(tail[:len(tail)-1], '\n') + 1
		line, above := bytes.TrimSpace(tail[start:]), bytes.TrimRight(tail[:max(start-1, 0)], " \r")
		count := rowCount.FindSubmatch(line)
		switch {
		case text.SpoolFooter(line) != "", count != nil && bytes.HasSuffix(above, []byte{'\n'}) && !bytes.Contains(line, []byte("  ")):
			digits := bytes.TrimPrefix(line, []byte{'('})
			rows, _ = strconv.ParseInt(string(digits[:len(digits)-len(bytes.TrimLeft(digits, "0123456789"))]), 10, 64) // no digit means no rows
			return start, rows
		case !IsNoise(tail[start:]):
			return -1, 0
		}
		tail = tail[:start]
	}
	return -1, 0
}

// Counted returns a source whose scans fail unless it has this many rows.
func Counted(src feed.Source, rows int64) feed.Source { return counted{src, rows} }

type counted struct {
	feed.Source
	want int64
}

func (c counted) Name() string { return feed.NameOf(c.Source) }

func (c counted) Size() int64 { return feed.SizeOf(c.Source) }

func (c counted) Scan(ctx context.Context, exact bool) (feed.Scan, error) {
	inner, err := c.Source.Scan(ctx, exact)
	return &countedScan{Scan: inner, source: c}, err
}

type countedScan struct {
	feed.Scan
	source counted
	rows   atomic.Int64
}

func (s *countedScan) Worker() feed.Worker { return countedWorker{s.Scan.Worker(), &s.rows} }

func (s *countedScan) Finish(err error) error {
	err = s.Scan.Finish(err)
	if err != nil || s.rows.Load() == s.source.want {
		return err
	}
	return &fault.InputError{Place: s.source.Name(), Err: fmt.Errorf(
		"it has %s, but its last line counts %d; rows are missing, a cell holds a line break, or it is the output of several queries", excerpt.Count(s.rows.Load(), "row"), s.source.want)}
}

type countedWorker struct {
	feed.Worker
	rows *atomic.Int64
}

func (w countedWorker) Read(ctx context.Context, emit func(*feed.Block) error) error {
	return w.Worker.Read(ctx, func(b *feed.Block) error {
		w.rows.Add(int64(b.Len()))
		return emit(b)
	})
}
