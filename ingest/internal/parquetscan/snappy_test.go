package parquetscan

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// guarded returns a buffer with slack, and the bytes after that, which are zero.
func guarded(size int) (buf, guard []byte) {
	all := make([]byte, size+slack+256)
	return all[: size : size+slack], all[size+slack:]
}

func checkUnsnap(t *testing.T, block []byte) {
	size, err := snappy.DecodedLen(block)
	if err != nil || size > 1<<20 {
		return
	}
	src, _ := guarded(len(block))
	copy(src, block)
	got, guard := guarded(size)
	ok := unsnap(got, src)
	if len(bytes.Trim(guard, "\x00")) > 0 {
		t.Fatalf("wrote past the slack for %.64x", block)
	}
	want, err := snappy.DecodeStrict(nil, block)
	// The library's lenient decoder, which other machines use, takes more.
	if err == nil && (!ok || !bytes.Equal(got, want)) || err != nil && ok && !unsnapPortable(got, src) {
		t.Fatalf("got %v where the library got %v for %.64x", ok, err, block)
	}
}

func TestUnsnapAgreesWithTheLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		plain := []byte{1}
		for size := 1 << rng.IntN(18); len(plain) < size; {
			back, literal := 1+rng.IntN(min(len(plain), 1<<rng.IntN(18))), rng.IntN(2) == 0
			for range 1 + rng.IntN(1<<rng.IntN(10)) {
				plain = append(plain, plain[len(plain)-back])
				if literal {
					plain[len(plain)-1] = byte(rng.Uint32())
				}
			}
		}
		block := snappy.Encode(nil, plain)
		checkUnsnap(t, block)
		checkUnsnap(t, block[:rng.IntN(len(block))])
		for range 5 {
			block[rng.IntN(len(block))] = byte(rng.Uint32())
			checkUnsnap(t, block)
		}
	}
}

func FuzzUnsnap(f *testing.F) {
	f.Add(snappy.Encode(nil, bytes.Repeat([]byte("one two one three two "), 20)))
	f.Add([]byte{6, 4, 'a', 'b', 15, 2, 0, 0, 0})
	f.Fuzz(checkUnsnap)
}
