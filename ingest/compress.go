package ingest

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// maxDictionary is four times that of xz -9.
const maxDictionary = 256 << 20

// decompress looks through gzip, zstd, bzip2 and xz, known by their first bytes.
func (in *input) decompress(ctx context.Context) error {
	head, _, err := in.peek(10)
	if err != nil {
		return err
	}
	has := func(at int, magic string) bool {
		return at < len(head) && bytes.HasPrefix(head[at:], []byte(magic))
	}
	var r io.Reader
	var done func()
	switch {
	case has(0, "\x1f\x8b"):
		r, err = gzip.NewReader(bufio.NewReaderSize(in.rest(), chunkSize))
	case has(0, "\x28\xb5\x2f\xfd"), has(1, "\x2a\x4d\x18") && head[0]>>4 == 5: // a frame, or one to skip
		var z *zstd.Decoder
		z, err = zstd.NewReader(in.rest(), zstd.WithDecoderLowmem(false))
		if err == nil {
			r, done = z, z.Close
		}
	case has(0, "BZh") && has(4, "1AY&SY"):
		r = bzip2.NewReader(in.rest())
	case has(0, "\xfd7zXZ\x00"):
		r, err = xz.NewReader(in.rest(), maxDictionary)
	case len(head) < 4 && uncompressedName(in.name) != strings.ToLower(in.name):
		return io.ErrUnexpectedEOF
	default:
		return nil
	}
	if err == nil {
		in.replace(in.readAhead(ctx, unpacked{r}, done))
	}
	return worded(err)
}

// uncompressedName returns name in lower case, without a compressor's extension.
func uncompressedName(name string) string {
	name = strings.ToLower(name)
	for _, extension := range []string{".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

// unpacked words a decompressor's errors.
type unpacked struct{ io.Reader }

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	return n, worded(err)
}

func worded(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	damages := []error{gzip.ErrChecksum, gzip.ErrHeader, zstd.ErrCRCMismatch, zip.ErrChecksum, zip.ErrFormat, xz.ErrData, xz.ErrFormat}
	switch {
	case err == nil:
	case errors.Is(err, xz.ErrBuf):
		return io.ErrUnexpectedEOF
	case errors.Is(err, xz.ErrMemlimit):
		return fmt.Errorf("its xz dictionary is larger than the limit of %d MiB; pipe it in with xz -dc", maxDictionary>>20)
	case corrupt || slices.ContainsFunc(damages, func(damage error) bool { return errors.Is(err, damage) }):
		return fmt.Errorf("the compressed data is damaged: %w", err)
	}
	return err
}
