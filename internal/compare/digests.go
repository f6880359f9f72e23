package compare

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/settings"
	"github.com/keydiff/keydiff/internal/shard"
)

// AppendDigest appends the text that a target keeps: a fingerprint, a hyphen and a
// sum, in hex.
func AppendDigest(dst []byte, fingerprint uint32, sum shard.Sum) []byte {
	var raw [20]byte
	binary.BigEndian.PutUint32(raw[:], fingerprint)
	binary.BigEndian.PutUint64(raw[4:], sum.Hi)
	binary.BigEndian.PutUint64(raw[12:], sum.Lo)
	return hex.AppendEncode(append(hex.AppendEncode(dst, raw[:4]), '-'), raw[4:])
}

// parseDigest is the inverse of AppendDigest.
func parseDigest(text []byte) (fingerprint uint32, sum shard.Sum, ok bool) {
	var raw [20]byte
	if len(text) != 41 || text[8] != '-' {
		return 0, sum, false
	}
	_, headErr := hex.Decode(raw[:4], text[:8])
	_, tailErr := hex.Decode(raw[4:], text[9:])
	be := binary.BigEndian
	return be.Uint32(raw[:]), shard.Sum{Hi: be.Uint64(raw[4:]), Lo: be.Uint64(raw[12:])}, headErr == nil && tailErr == nil
}

// marked sets a sum apart from those under other fingerprints. Under the expected
// one it stays as it is, so that a matcher's quick test finds it unchanged.
func (d Digests) marked(fingerprint uint32, sum shard.Sum) shard.Sum {
	return sum.Plus(shard.Sum{Lo: uint64(fingerprint ^ d.expected)})
}

// Digests is an old side made from records that each hold their key's digest.
type Digests struct {
	Side Side
	// Fingerprints are those that the digests have, up to a limit.
	Fingerprints []uint32
	// Missing is set if any record has no digest.
	Missing bool

	expected uint32
}

// ReadDigests reads the keys of a plan, with their digests in a column. The
// schema is the source's, perhaps under other names.
func (r *Run) ReadDigests(ctx context.Context, src array.RecordReader, schema *arrow.Schema, p *settings.Plan, column int) (Digests, error) {
	const mostFingerprints = 1000
	b, err := p.Lenient().KeyOnly().Bind(schema)
	if err != nil {
		return Digests{}, settings.InSource(feed.NameOf(src), err)
	}
	d := Digests{expected: p.Fingerprint()}
	type sighting struct {
		fingerprints map[uint32]bool
		missing      bool
	}
	var mu sync.Mutex
	var sightings []*sighting
	newAdjuster := func() func(*feed.Block, []shard.Entry) {
		seen := &sighting{fingerprints: map[uint32]bool{}}
		mu.Lock()
		defer mu.Unlock()
		sightings = append(sightings, seen)
		return func(block *feed.Block, entries []shard.Entry) {
			for i := range entries {
				if entries[i].Count == 0 {
					continue
				}
				var cell []byte
				for at, rest := 0, block.Row(i); at <= column; at++ {
					cell, rest = rest.Cut()
				}
				fingerprint, sum, ok := parseDigest(cell)
				entries[i].Sum = d.marked(fingerprint, sum)
				if !ok {
					seen.missing = true
					entries[i].Sum = shard.Sum{Lo: 1} // which no rows hash to
				} else if !seen.fingerprints[fingerprint] && len(seen.fingerprints) < mostFingerprints {
					seen.fingerprints[fingerprint] = true
				}
			}
		}
	}
	dump, err := r.Read(ctx, Reading{Source: src, Binding: b, Old: true, Paired: true, newAdjuster: newAdjuster})
	if err != nil {
		return Digests{}, err
	}
	d.Side = dump
	for _, seen := range sightings {
		d.Fingerprints = slices.AppendSeq(d.Fingerprints, maps.Keys(seen.fingerprints))
		d.Missing = d.Missing || seen.missing
	}
	return d, nil
}

// Same is Sides.Same for rows hashed under a fingerprint, which must be that of
// the plan as it was read if any digest has it. Unless the records are
// collapsed, a key must have one for each row.
func (d Digests) Same(fingerprint uint32, collapsed bool) func(records, rows *shard.Entry) bool {
	// Every record of a key holds the whole digest, so they add up to a multiple.
	return func(records, rows *shard.Entry) bool {
		return records.Sum == d.marked(fingerprint, rows.Sum).Times(uint64(records.Count)) &&
			(records.Count == rows.Count || collapsed && records.Count == 1)
	}
}
