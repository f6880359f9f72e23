// Package archive lists the files in a zip or tar archive.
package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

const (
	// MaxMembers counts folders too.
	MaxMembers = 100_000
	// maxNames bounds the bytes of a directory, which is held in memory.
	maxNames = 32 << 20
	// No compressor of a zip member reaches maxRatio on real data. It takes members that
	// share their bytes, or one byte repeated.
	maxRatio = 1100
)

var errTooMany = fmt.Errorf("the archive lists more than the limit of %d members, or of %d MiB of names; unpack it", MaxMembers, maxNames>>20)

// Member is a file in an archive.
type Member struct {
	// Name has slashes, and none at its start.
	Name string
	Size int64
	// Open is nil for a member that lies as it is at Offset.
	Open   func() (io.ReadCloser, error)
	Offset int64
}

func cleanName(name string) string { return path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:] }

// Zip lists a zip archive.
func Zip(r io.ReaderAt, size int64) (members []Member, err error) {
	directory := &limitedAt{ReaderAt: r, left: maxNames}
	z, err := zip.NewReader(directory, size)
	switch {
	case errors.Is(err, errTooMany), err == nil && len(z.File) > MaxMembers:
		return nil, errTooMany
	case err != nil:
		return nil, fmt.Errorf("the zip archive is cut off or damaged: %w", err)
	}
	directory.lifted = true
	z.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	var total float64
	for _, f := range z.File {
		total += float64(f.UncompressedSize64)
		if f.Mode().IsRegular() {
			members = append(members, Member{Name: cleanName(f.Name), Size: int64(f.UncompressedSize64), Open: func() (io.ReadCloser, error) { return openZipped(f) }})
		}
	}
	if total > maxRatio*float64(size) && total > 1<<30 {
		return nil, fmt.Errorf("the archive would unpack to more than the limit of %d times its size", maxRatio)
	}
	return members, nil
}

func openZipped(f *zip.File) (io.ReadCloser, error) {
	if f.Flags&1 != 0 {
		return nil, errors.New("it is encrypted; unpack it with its password")
	}
	r, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		err = fmt.Errorf("it is compressed with zip method %d, and only deflate and zstd are read; unpack it", f.Method)
	}
	return r, err
}

// limitedAt reads only so many bytes, until the limit is lifted.
type limitedAt struct {
	io.ReaderAt
	left   int
	lifted bool
}

func (l *limitedAt) ReadAt(p []byte, at int64) (int, error) {
	if !l.lifted {
		l.left -= len(p)
		if l.left < 0 {
			return 0, errTooMany
		}
	}
	return l.ReaderAt.ReadAt(p, at)
}

const tarBlock = 512

// IsTar reports whether head starts a tar archive.
func IsTar(head []byte) bool {
	return len(head) >= tarBlock && bytes.HasPrefix(head[257:], []byte("ustar")) && bytes.IndexByte(head[:tarBlock], 0) >= 0
}

// Tar lists a tar archive, and reads r to its end.
func Tar(r io.Reader, position func() int64) (members []Member, err error) {
	t := tar.NewReader(r)
	end, names := int64(0), 0
	for count := 0; ; count++ {
		h, err := t.Next()
		switch {
		case err == io.EOF && position() < end+2*tarBlock:
			return nil, io.ErrUnexpectedEOF // it lacks the blocks of zeros that end an archive
		case err == io.EOF:
			return members, checkPadding(r)
		case err != nil:
			return nil, fmt.Errorf("the tar archive is damaged: %w", err)
		case count == MaxMembers || names > maxNames:
			return nil, errTooMany
		}
		m := Member{Name: cleanName(h.Name), Size: h.Size, Offset: position()}
		end, names = m.Offset+m.Size, names+len(h.Name)
		_, sparse := h.PAXRecords["GNU.sparse.major"]
		switch {
		case sparse, h.Typeflag == tar.TypeGNUSparse, h.Typeflag == tar.TypeLink, h.Typeflag == tar.TypeSymlink:
			end = m.Offset
			m.Open = func() (io.ReadCloser, error) {
				return nil, errors.New("it is a link or a sparse file; unpack the archive")
			}
			members = append(members, m)
		case h.Typeflag == tar.TypeReg:
			members = append(members, m)
		}
	}
}

// checkPadding refuses anything but zeros after the end, such as a second archive.
func checkPadding(r io.Reader) error {
	buf := make([]byte, 32<<10)
	for left := 64 << 20; ; { // which is far more than a record of any tape
		n, err := r.Read(buf)
		left -= n
		switch {
		case bytes.Count(buf[:n], []byte{0}) < n, left < 0:
			return errors.New("more data follows the end of the tar archive; if archives were joined, pass their folder or a glob instead")
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
	}
}
