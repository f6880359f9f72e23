package ingest

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding"
)

// settings are Options that have been checked.
type settings struct {
	Options
	format    format
	delimiter byte              // 0 unless given
	encoding  encoding.Encoding // nil for UTF-8
	// used gathers the options that have an effect on any part of the dump.
	used *atomic.Uint32
}

func (o Options) parse() (s settings, err error) {
	if o.Stdin == nil {
		o.Stdin = os.Stdin
	}
	if o.Workers < 0 {
		return s, fmt.Errorf("the number of workers cannot be %d", o.Workers)
	}
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	s = settings{Options: o, format: formatNamed(o.Format), used: new(atomic.Uint32)}
	if o.Format != "" && !slices.Contains(formats(), s.format) {
		return s, fmt.Errorf("unknown format %q; the formats are %s", o.Format, strings.Join(Formats(), ", "))
	}
	s.delimiter, err = delimiterNamed(o.Delimiter)
	if err != nil {
		return s, err
	}
	s.encoding, err = encodingNamed(o.Encoding)
	return s, err
}

func delimiterNamed(name string) (byte, error) {
	switch strings.ToLower(name) {
	case "":
		return 0, nil
	case "comma":
		return ',', nil
	case "semicolon":
		return ';', nil
	case "tab", `\t`:
		return '\t', nil
	case "bar", "pipe":
		return '|', nil
	}
	if len(name) > 1 || name[0] >= 0x80 || strings.Contains("\x00\"\\\r\n", name) {
		return 0, fmt.Errorf(`cannot use %q as the delimiter; give "tab" or one ASCII character other than a quote, a backslash or a line end`, name)
	}
	return name[0], nil
}
