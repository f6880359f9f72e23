package engine

import (
	"context"
	"slices"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/shard"
)

// mayRespell reports whether keys that are equal under a spec may be different
// keys in the target.
func mayRespell(spec digest.Spec) bool {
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

// dropStaleSpellings adds a delete for each spelling under which a changed key
// was delivered and that the source no longer uses. Without it the target would
// keep that record beside the new one.
func (l *changeLog) dropStaleSpellings(ctx context.Context, spec digest.Spec) error {
	keyer, err := targetKeyer(spec)
	if err != nil {
		return err
	}
	var scratch parcel
	var stale shard.Spellings
	inUse, w := map[string]bool{}, l.writer(0)
	keys := l.read(l.kept)
	keys.skipRows = true
	for keys.more && ctx.Err() == nil {
		scratch.reset()
		k, err := keys.next(&scratch)
		if err != nil {
			return err
		}
		if len(k.was) == 0 || slices.Equal(k.was, k.now) {
			continue
		}
		clear(inUse)
		for spelling := range k.now.All(l.keyWidth) {
			_, form := keyer.Key(spelling)
			inUse[string(form)] = true
		}
		stale = stale[:0]
		for spelling := range k.was.All(l.keyWidth) {
			if _, form := keyer.Key(spelling); !inUse[string(form)] {
				stale = append(stale, spelling...)
			}
		}
		if len(stale) == 0 {
			continue
		}
		for _, r := range []record{{op: Changed, entry: k.entry, spellings: k.now}, {op: Changed, old: true, entry: k.entry, spellings: stale}} {
			w.order = append(w.order[:0], keys.order...)
			if err := w.addTo(w.gone, 0, &r); err != nil {
				return err
			}
		}
	}
	if err := keys.Err(); err != nil {
		return err
	}
	return l.settle(ctx)
}
