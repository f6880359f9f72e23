package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/keydiff/keydiff/ingest/internal/csvscan"
)

// settings are Options that have been checked.
type settings struct {
	Options
	format    format
	delimiter byte              // 0 unless given
	encoding  encoding.Encoding // nil for UTF-8
	dialect   csvscan.Dialect
	used      *usage

	// fragment picks something from each file that is opened.
	fragment  string
	inArchive bool
	// mixed, if not nil, are the JSON members that have several kinds across all parts.
	mixed []string
}

func (o Options) parse() (s settings, err error) {
	if o.Stdin == nil {
		o.Stdin = os.Stdin
	}
	if o.Workers < 0 {
		return s, fmt.Errorf("the number of workers cannot be %d", o.Workers)
	}
	if o.Skip < 0 || o.SkipFooter < 0 {
		return s, errors.New("the number of lines to skip cannot be negative")
	}
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	s = settings{Options: o, format: formatNamed(o.Format), used: &usage{}}
	if o.Format != "" && !slices.Contains(formats(), s.format) {
		return s, fmt.Errorf("unknown format %q; the formats are %s", o.Format, strings.Join(Formats(), ", "))
	}
	s.delimiter, err = delimiterNamed(o.Delimiter)
	if err != nil {
		return s, err
	}
	s.dialect, err = dialectOf(o.Quote, o.Escape, s.delimiter)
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

func dialectOf(quote, escape string, delimiter byte) (d csvscan.Dialect, err error) {
	character := func(flag, name string) (byte, error) {
		if name == "" {
			return 0, nil
		}
		if len(name) > 1 || name[0] <= ' ' || name[0] > '~' || name[0] == delimiter || delimiter == 0 && strings.Contains(",;|", name) {
			return 0, fmt.Errorf("cannot use %q for --%s; give one ASCII character that is no space and no delimiter", name, flag)
		}
		return name[0], nil
	}
	if strings.EqualFold(quote, "none") {
		if escape != "" {
			return d, errors.New("--escape has no effect with --quote none")
		}
		return csvscan.Dialect{Quote: csvscan.NoQuote}, nil
	}
	var badEscape error
	d.Quote, err = character("quote", quote)
	d.Escape, badEscape = character("escape", escape)
	if d.Escape == cmp.Or(d.Quote, '"') {
		d = csvscan.Dialect{Quote: d.Escape}
	}
	return d, cmp.Or(err, badEscape)
}
