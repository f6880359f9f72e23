package location

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keydiff/keydiff/engine"
	"github.com/keydiff/keydiff/internal/excerpt"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/suggest"
)

// withLikelyKeys returns a run's error, and if that is for want of a key, adds
// the likely ones of src.
func withLikelyKeys(ctx context.Context, failure error, src engine.Source) error {
	if !errors.Is(failure, engine.ErrNoKey) {
		return failure
	}
	suggestions, err := suggest.Keys(ctx, src)
	if err != nil {
		return fmt.Errorf("%w\n  %w", engine.ErrNoKey, err)
	}
	if len(suggestions) == 0 {
		return fmt.Errorf("%w\n  the columns are %s", engine.ErrNoKey, names.List(names.Of(src.Schema())))
	}
	var text strings.Builder
	for i, s := range suggestions {
		lead, keys := "try", "unique"
		if i > 0 {
			lead = "or "
		}
		if s.Distinct < s.Rows {
			keys = humanize.Comma(int64(s.Distinct)) + " keys"
		}
		fmt.Fprintf(&text, "\n  %s %s  (%s in the first %s)", lead, s.Flag(), keys, excerpt.Count(int64(s.Rows), "row"))
	}
	return fmt.Errorf("%w%s", engine.ErrNoKey, text.String())
}
