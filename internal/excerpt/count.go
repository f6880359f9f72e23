package excerpt

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// Count returns a number with its noun, as in "1,200 keys".
func Count(n int64, noun string) string {
	if n != 1 {
		if strings.HasSuffix(noun, "ch") {
			noun += "e"
		}
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
