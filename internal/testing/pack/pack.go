// Package pack makes compressed files and archives for tests, with none of the libraries
// that keydiff reads them with. Archives take names and contents in turn.
package pack

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"io"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"
)

// must panics, since writing to memory fails only through a fault in a test.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func write(w io.Writer, content string) {
	_, err := io.WriteString(w, content)
	must(err)
}

// Gzip compresses content.
func Gzip(content string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	write(w, content)
	must(w.Close())
	return out.String()
}

// XZ compresses content.
func XZ(content string) string {
	var out strings.Builder
	w, err := xz.WriterConfig{DictCap: 1 << 16}.NewWriter(&out)
	must(err)
	write(w, content)
	must(w.Close())
	return out.String()
}

// Zip returns an archive of files.
func Zip(files ...string) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.Create(file[0])
		must(err)
		write(w, file[1])
	}
	must(archive.Close())
	return out.String()
}

// Tar returns an archive of files.
func Tar(files ...string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		must(w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1])), Mode: 0o600}))
		write(w, file[1])
	}
	must(w.Close())
	return out.String()
}
