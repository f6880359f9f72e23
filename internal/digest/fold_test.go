package digest

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"unicode"
)

// The sum is that of the tables of Go 1.26, with which the first lists were written.
func TestCaseFoldingIsThatOfUnicode15(t *testing.T) {
	sum := sha256.New()
	for r := range unicode.MaxRune + 1 {
		if least := leastCase(r); least != r {
			fmt.Fprintf(sum, "%X %X\n", r, least)
		}
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); got != "0db84ab02027a1e1f5ea7d4a01074a26eb3a545cd4ae33e8a33bf6ad8a574095" {
		t.Errorf("Unicode %s folds other letters (sum %s); add them to foldedLater", unicode.Version, got)
	}
}
