//go:build !purego

package text

import (
	"unicode/utf8"

	"github.com/keydiff/keydiff/internal/simd"
	"github.com/keydiff/keydiff/row"
)

//go:generate go run -C ../../../tools/asmgen . -kernel sift -pkg text -out ../../ingest/internal/text/valid_amd64.s

// siftAVX2 copies those 32-byte pieces of src that hold or follow a byte that is
// not ASCII, and returns their length. size is a positive multiple of 64.
//
//go:noescape
func siftAVX2(dst, src *byte, size int) int

// valid is row.Valid, several times faster on text with scattered accents. A
// validator skips ASCII with a branch, which such text defeats. Sifting does not
// branch, and what it keeps is valid just if the text is.
func valid(text []byte) bool {
	const most = 8 << 10
	if len(text) < most || !simd.HasAVX2() {
		return row.Valid(text)
	}
	var kept [most + utf8.UTFMax]byte
	for len(text) >= most {
		n := siftAVX2(&kept[0], &text[0], most)
		// The last character may go on, and then its piece was kept.
		for text = text[most:]; len(text) > 0 && !utf8.RuneStart(text[0]) && n < len(kept); text = text[1:] {
			kept[n] = text[0]
			n++
		}
		if !row.Valid(kept[:n]) {
			return false
		}
	}
	return row.Valid(text)
}
