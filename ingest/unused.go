package ingest

import (
	"fmt"

	"github.com/keydiff/keydiff/engine"
)

// option is a set of the Options that only some dumps have a use for.
type option uint32

const (
	optionFormat option = 1 << iota
	optionDelimiter
	optionEncoding
	optionNoHeader
	optionSheet
)

func (s settings) use(o option) { s.used.Or(uint32(o)) }

// CheckUsed returns an error if o has a Format, Delimiter, Encoding, NoHeader or Sheet
// that had no effect on any of the sources. Those that Open did not return, such as
// tables, use none.
func (o Options) CheckUsed(sources ...engine.Source) error {
	var used option
	for _, src := range sources {
		if dump, ok := src.(*source); ok {
			used |= dump.used
		}
	}
	for _, c := range []struct {
		option
		given       bool
		flag, needs string
	}{
		{optionFormat, o.Format != "", "format", "a file in that format; Parquet, Arrow and xlsx are known by their first bytes"},
		{optionDelimiter, o.Delimiter != "", "delimiter", "delimited text"},
		{optionEncoding, o.Encoding != "", "encoding", "a text file"},
		{optionNoHeader, o.NoHeader, "no-header", "delimited text or an xlsx file"},
		{optionSheet, o.Sheet != "", "sheet", "an xlsx file"},
	} {
		if c.given && used&c.option == 0 {
			return fmt.Errorf("--%s has no effect unless a source is %s", c.flag, c.needs)
		}
	}
	return nil
}
