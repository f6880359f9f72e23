package header

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/row"
)

// ParseRow appends the first row of src to dst and returns the bytes used, which
// is 0 if the row may go on past src and last is not set.
type ParseRow func(dst row.Row, src []byte, delimiter byte, last bool) (r row.Row, n int, err error)

// Search describes the start of a delimited text.
type Search struct {
	Parse ParseRow
	// Delimiters are the candidates, likeliest first.
	Delimiters []byte
	// Favour takes the first candidate whenever it splits all rows alike.
	Favour   bool
	Key      []string
	NoHeader bool
}

// Reading is the start of a text, split at one delimiter.
type Reading struct {
	Delimiter byte
	// Records start with the header, or with the first row if there is none.
	Records []Record
	// Keyed says that the header names the key columns.
	Keyed bool

	// Misfits counts the records that are malformed or not as wide as the first.
	Misfits int

	malformed bool // the first record is
	err       error
}

// Read returns the best reading of head, which has no Records if head has no
// whole one. all says that head is the whole text.
func (s Search) Read(head []byte, all bool) (Reading, error) {
	var readings []Reading
	for _, d := range s.Delimiters {
		if len(readings) > 0 && bytes.IndexByte(head, d) < 0 {
			continue
		}
		r := s.read(head, all, d)
		if s.Favour && len(readings) == 0 && r.width() > 1 && r.Misfits == 0 {
			return r, r.err
		}
		readings = append(readings, r)
	}
	slices.SortStableFunc(readings, func(a, b Reading) int { return slices.Compare(b.merit(), a.merit()) })
	best := readings[0]
	if s.NoHeader && len(readings) > 1 && readings[1].width() > 1 && readings[1].Misfits == 0 {
		return best, fmt.Errorf("with no header, the delimiter could be %q or %q; name it with --delimiter", best.Delimiter, readings[1].Delimiter)
	}
	return best, best.err
}

func (r Reading) width() int {
	if len(r.Records) == 0 {
		return 0
	}
	return r.Records[0].Row.Width()
}

// merit ranks readings, by its first element that differs.
func (r Reading) merit() []int {
	rank := map[bool]int{true: 1}
	return []int{rank[r.Keyed], rank[r.width() > 1], rank[r.malformed], -r.Misfits, r.width()}
}

func (s Search) read(head []byte, all bool, delimiter byte) Reading {
	r := Reading{Delimiter: delimiter}
	faults := map[int64]error{}
	var scratch row.Row
	for pos, line := 0, int64(1); pos < len(head) && len(r.Records) < Sample; {
		cells, n, err := s.Parse(scratch[:0], head[pos:], delimiter, all)
		if err != nil {
			// A title need not be well formed.
			whole, _, _ := bytes.Cut(head[pos:], []byte{'\n'})
			cells, n, faults[line] = row.Append(nil, whole), min(len(whole)+1, len(head)-pos), err
		}
		if n == 0 || pos+n == len(head) && !all {
			break
		}
		scratch = cells
		if !Blank(cells) {
			r.Records = append(r.Records, Record{Row: bytes.Clone(cells), Line: line, Start: pos, End: pos + n})
		}
		line += text.Lines(head[pos : pos+n])
		pos += n
	}
	if len(r.Records) == 0 {
		return r
	}
	if !s.NoHeader {
		var at int
		at, r.Keyed, r.err = Find(r.Records, s.Key)
		if r.Keyed || faults[r.Records[0].Line] == nil {
			r.Records = r.Records[at:]
		}
	}
	if err := faults[r.Records[0].Line]; err != nil {
		r.err, r.malformed = err, true
	}
	for _, record := range r.Records {
		if record.Row.Width() != r.width() || faults[record.Line] != nil {
			r.Misfits++
		}
	}
	return r
}
