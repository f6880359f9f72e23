package compare

import (
	"context"
	"slices"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
)

// MayRespell reports whether keys that are equal under a spec may be different
// keys in the target.
func MayRespell(spec digest.Spec) bool {
	return spec.HasRules() || slices.ContainsFunc(spec.KeyOnly().Columns, func(c digest.Column) bool {
		return c.Type != "" && c.From != digest.FromTarget
	})
}

// targetKeyer gives one form to the spellings that the target takes for one key.
func targetKeyer(spec digest.Spec) (*digest.Keyer, error) {
	spec = digest.Spec{Key: spec.Key, Columns: spec.KeyOnly().Columns}
	for i, c := range spec.Columns {
		if c.From != digest.FromTarget {
			spec.Columns[i].Type = ""
		}
	}
	keys, err := spec.BindKeys()
	if err != nil {
		return nil, err
	}
	return keys.Keyer(), nil
}

// DropStaleSpellings adds a delete for each spelling under which a changed key
// was delivered and that the source no longer uses. Without it the target would
// keep that record beside the new one.
func (l *Log) DropStaleSpellings(ctx context.Context, spec digest.Spec) error {
	keyer, err := targetKeyer(spec)
	if err != nil {
		return err
	}
	var scratch Arena
	var stale shard.Spellings
	inUse, w := map[string]bool{}, l.Writer(0)
	keys := l.read(l.kept)
	keys.skipRows = true
	for keys.More && ctx.Err() == nil {
		scratch.Reset()
		k, err := keys.Next(&scratch)
		if err != nil {
			return err
		}
		if len(k.Was) == 0 || slices.Equal(k.Was, k.Now) {
			continue
		}
		clear(inUse)
		for spelling := range k.Now.All(l.KeyWidth) {
			_, form := keyer.Key(spelling)
			inUse[string(form)] = true
		}
		stale = stale[:0]
		for spelling := range k.Was.All(l.KeyWidth) {
			if _, form := keyer.Key(spelling); !inUse[string(form)] {
				stale = append(stale, spelling...)
			}
		}
		if len(stale) == 0 {
			continue
		}
		for _, r := range []Record{{Op: Changed, Entry: k.Entry, Spellings: k.Now}, {Op: Changed, Old: true, Entry: k.Entry, Spellings: stale}} {
			w.order = append(w.order[:0], keys.order...)
			if err := w.addTo(w.gone, 0, &r); err != nil {
				return err
			}
		}
	}
	if err := keys.Err(); err != nil {
		return err
	}
	return l.Seal(ctx)
}
