package csvscan

import (
	"bytes"

	"github.com/keydiff/keydiff/internal/feed"
)

// verdict is what a trial says of a line.
type verdict uint8

const (
	wrong     verdict = iota
	undecided         // src is too short to tell
	doubtful          // rows follow, with quotes inside unquoted cells
	likely
)

// Guess returns the first line that is followed by enough good rows. Lines inside
// a quoted cell often have the right width by chance, but not many in turn.
func (p *parser) Guess(src []byte) int {
	const mostDoubts = 4 // past which such quotes are the file's habit
	var trial feed.Block
	fallback, doubts := -1, 0
	for start := 0; doubts < mostDoubts; {
		skip := bytes.IndexAny(src[start:], "\r\n")
		if skip < 0 {
			return -1
		}
		start += skip + 1
		switch p.try(&trial, src[start:]) {
		case likely:
			return start
		case undecided:
			return -1
		case doubtful:
			doubts++
			if fallback < 0 {
				fallback = start
			}
		}
	}
	return fallback
}

// try parses rows from the start of src until they are evidence enough.
func (p *parser) try(trial *feed.Block, src []byte) verdict {
	const enoughCells, enoughBytes = 32, 16 << 10
	trial.Reset()
	outcome := likely
	for pos := 0; ; {
		n, stray, err := p.scanRow(trial, src[pos:], false)
		switch {
		case err != nil:
			return wrong
		case n == 0:
			return undecided
		case stray:
			outcome = doubtful
		}
		pos += n
		// Inside a quoted cell quotes come in pairs, so a row that ends by closing
		// a cell with a lone one is not part of another.
		closed := outcome == likely && n >= 3 && src[pos-2] == '"' && src[pos-3] != '"'
		rows := trial.Len()
		if closed || rows >= 2 && (rows*max(p.Width-1, 1) >= enoughCells || pos >= enoughBytes) {
			return outcome
		}
	}
}
