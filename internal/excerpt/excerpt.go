// Package excerpt shortens cells for people to read. A nil cell is NULL, and
// stays so.
package excerpt

import "unicode/utf8"

// Head returns at most the first limit characters of a cell, and marks a cut.
func Head(cell *string, limit int) *string {
	if cell == nil || len(*cell) <= limit {
		return cell
	}
	for i := range *cell {
		limit--
		if limit < 0 {
			return new((*cell)[:i] + "…")
		}
	}
	return cell
}

// Pair is Head for two cells, but starts late enough to show where they differ.
func Pair(before, after *string, limit int) (a, b *string) {
	if before != nil && after != nil && max(len(*before), len(*after)) > limit {
		same := 0
		for same < min(len(*before), len(*after)) && (*before)[same] == (*after)[same] {
			same++
		}
		if same > limit*2/3 {
			start := same - limit/3
			for start > 0 && !utf8.RuneStart((*before)[start]) {
				start--
			}
			before, after = new("…"+(*before)[start:]), new("…"+(*after)[start:])
		}
	}
	return Head(before, limit), Head(after, limit)
}
