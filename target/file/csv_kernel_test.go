package file

import (
	"bytes"
	"testing"
)

func TestCopyUnquotedAgreesWithItsTwinWhereverItStops(t *testing.T) {
	for size := 1; size < 200; size++ {
		for at := range size {
			for _, c := range []byte("a\t;\"\r\n\xfe\xff") {
				src := bytes.Repeat([]byte("é,b\xff"), size)[:size]
				src[at] = c
				got, want := make([]byte, size), make([]byte, size)
				got, want = got[:copyUnquoted(got, src, ';')], want[:copyUnquotedPortable(want, src, ';')]
				if !bytes.Equal(got, want) {
					t.Fatalf("%q gives %q, want %q", src, got, want)
				}
			}
		}
	}
}
