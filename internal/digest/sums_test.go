package digest

import (
	"math/rand/v2"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/shard"
)

func TestRowsOfEverySizeHashAsTheLibraryDoes(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for least := range int32(300) {
		var sizes bySize
		offsets, entries := []int32{0}, make([]shard.Entry, 64)
		for i := range entries {
			size := (least + 37*int32(i)) % 300
			offsets = append(offsets, offsets[i]+size)
			sizes.add(i, size)
		}
		data := make([]byte, offsets[len(entries)])
		_, _ = random.Read(data) // it never fails
		sizes.hash(entries, data, offsets)
		for i, e := range entries {
			want := xxh3.Hash128(data[offsets[i]:offsets[i+1]])
			if e != (shard.Entry{Sum: shard.Sum{Lo: want.Lo, Hi: want.Hi}}) {
				t.Fatalf("a row of %d bytes gives %x, and the library %x", offsets[i+1]-offsets[i], e, want)
			}
		}
	}
}
