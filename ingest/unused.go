package ingest

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/feed"
)

// option is a set of the Options that only some dumps have a use for.
type option uint32

const (
	optionFormat option = 1 << iota
	optionDelimiter
	optionEncoding
	optionNoHeader
	optionSheet
	optionQuote
	optionSkip
	optionSkipFooter
	// usedTypes is no option, and says that a format has types.
	usedTypes
)

// usage gathers what is learnt of all the parts of a dump, as they are opened and read.
type usage struct {
	// options are those that have an effect.
	options atomic.Uint32
	mu      sync.Mutex
	noted   feed.Traits
}

func (s settings) use(o option) { s.used.options.Or(uint32(o)) }

func (s settings) note(change func(*feed.Traits)) {
	s.used.mu.Lock()
	defer s.used.mu.Unlock()
	change(&s.used.noted)
}

func (u *usage) traits() feed.Traits {
	u.mu.Lock()
	defer u.mu.Unlock()
	t := u.noted
	t.File, t.Untyped = true, option(u.options.Load())&usedTypes == 0
	return t
}

// CheckUsed returns an error if o has a field from Format to Sheet
// that had no effect on any of the sources. Those that Open did not return, such as
// tables, use none.
func (o Options) CheckUsed(sources ...engine.Source) error {
	var used option
	for _, src := range sources {
		if dump, ok := src.(interface{ options() option }); ok {
			used |= dump.options()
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
		{optionSheet, o.Sheet != "", "sheet", "an xlsx file with no # after its name"},
		{optionQuote, o.Quote != "", "quote", "CSV or TSV"},
		{optionQuote, o.Escape != "", "escape", "CSV or TSV"},
		{optionSkip, o.Skip != 0, "skip", "a text or xlsx file"},
		{optionSkipFooter, o.SkipFooter != 0, "skip-footer", "a text or xlsx file"},
	} {
		if c.given && used&c.option == 0 {
			return fmt.Errorf("--%s has no effect unless a source is %s", c.flag, c.needs)
		}
	}
	return nil
}
