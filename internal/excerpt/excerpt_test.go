package excerpt

import "testing"

func TestPairShowsTheDifference(t *testing.T) {
	for _, c := range [][4]string{
		{"short", "shorts", "short", "shorts"},
		{"ééééééééé", "éééééééée", "…éé", "…ée"},
		{"abcdefghijklmnop", "aBcdefghijklmnop", "abcdef…", "aBcdef…"},
		{"abcdefghijklmnop", "abcdefghIjklmnop", "…ghijk…", "…ghIjk…"},
		{"abcdefgh", "abcdefghi", "…gh", "…ghi"},
	} {
		if a, b := Pair(&c[0], &c[1], 6); *a != c[2] || *b != c[3] {
			t.Errorf("%q, %q: got %q, %q", c[0], c[1], *a, *b)
		}
	}
	if a, b := Pair(nil, new("abcdefgh"), 6); a != nil || *b != "abcdef…" {
		t.Errorf("got %v, %q", a, *b)
	}
}
