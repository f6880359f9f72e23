package workload

import (
	"strings"
	"time"
)

// vocabulary holds the texts from which cells are drawn.
type vocabulary struct {
	// words are distinct and in lower case. About one in twelve is not ASCII.
	words []string
	dates []string
}

const (
	wordCount = 5000
	dayCount  = 3650
)

func newVocabulary(seed uint64) vocabulary {
	onsets := strings.Fields("b c d f g h k l m n p r s t v w z br ch cl dr fl gr pl sh st tr")
	vowels := strings.Fields("a e i o u a e i o ai ea ou")
	rare := strings.Fields("é ü ø å ñ ő ж λ 市")

	var v vocabulary
	seen := make(map[string]bool, wordCount)
	for n := seed; len(v.words) < wordCount; n += golden {
		d := dice(mix(n))
		var word strings.Builder
		for range 2 + d.roll(5)/2 {
			word.WriteString(onsets[d.roll(len(onsets))])
			word.WriteString(vowels[d.roll(len(vowels))])
		}
		if d.roll(12) == 0 {
			word.WriteString(rare[d.roll(len(rare))])
		}
		if !seen[word.String()] {
			seen[word.String()] = true
			v.words = append(v.words, word.String())
		}
	}
	for day := range dayCount {
		v.dates = append(v.dates, time.Date(2015, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	return v
}
