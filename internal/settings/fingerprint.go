package settings

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/digest"
	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/internal/value"
	"github.com/keydiff/keydiff/row"
)

// firstRules are those that start every fingerprint, in this order.
var firstRules = []string{"empty-is-null", "trim", "ignore-case", "null"}

// Fingerprint is equal for specs that give the same digests. Targets keep it, so
// any rule but the first ones counts only while it is on.
func Fingerprint(spec digest.Spec) uint32 {
	r := row.Of(fmt.Sprint(spec.EmptyIsNull), fmt.Sprint(spec.Trim), fmt.Sprint(spec.IgnoreCase))
	r = row.AppendNull(append(r, row.Of(slices.Sorted(slices.Values(spec.Null))...)...))
	for _, name := range spec.Key {
		r = row.Append(r, names.Fold(name))
	}
	r = row.AppendNull(r)
	for _, c := range spec.Early().Columns {
		if c.Type == value.Binary16.String() { // it only reads more spellings
			c.Type = value.Binary.String()
		}
		r = append(r, row.Of(names.Fold(c.Name), c.Type)...)
	}
	for _, s := range All {
		items := s.Items(&Values{Rules: spec.Rules})
		if len(items) > 0 && !slices.Contains(firstRules, s.Flag) {
			r = append(row.Append(row.AppendNull(r), s.Flag), row.Of(items...)...)
		}
	}
	return uint32(xxh3.Hash(r))
}

// shapeBits are those of a fingerprint that a target's shape may flip.
const shapeBits = 1<<12 - 1

// Fingerprint returns the one that starts the run's digests. A target that keeps
// them may have no list to remember the names and the shape of its records, so
// there it covers those too.
func (p *Plan) Fingerprint() uint32 {
	if p.recognized != nil {
		return Fingerprint(p.Spec) ^ *p.recognized
	}
	return Fingerprint(p.Spec) ^ p.shape()
}

func (p *Plan) shape() uint32 {
	var sum uint64 // of the items' hashes, so that their order makes no difference
	for _, s := range All {
		for _, item := range s.Items(&Values{Options: p.Options}) {
			if s.Effect&(Records|Places) != 0 {
				sum += xxh3.Hash(row.Of(s.Flag, names.Fold(item)))
			}
		}
	}
	if sum == 0 || !p.KeysInTarget {
		return 0
	}
	return uint32(1 + sum%shapeBits)
}

// Recognize looks for the plan among the fingerprints of a target's digests, and
// reports whether any was made with its settings. A plan that delivers nothing to
// that target takes records of any shape.
//
// If they were made in the order of the target's columns, the plan takes that
// order, so that a source may reorder its own. target is nil if its order is not
// known, and source too if the plan's is fixed.
func (p *Plan) Recognize(fingerprints []uint32, source, target *arrow.Schema) bool {
	specs := []digest.Spec{p.Spec, inOrderOf(target, p.Spec)}
	if source != nil {
		first := *p // the run that created a table could not know its types
		first.InferTypes(source, nil, digest.FromSource)
		specs = append(specs, first.Spec, inOrderOf(target, first.Spec))
	}
	if p.Listed != nil {
		specs = append(specs, *p.Listed)
	}
	for n, spec := range specs {
		// Any plan takes digests that say nothing of a shape.
		shapes := []uint32{p.shape(), 0}
		for _, f := range fingerprints {
			if shape := f ^ Fingerprint(spec); shape <= shapeBits && !p.KeysInTarget {
				shapes = append(shapes, shape)
			}
		}
		for _, shape := range shapes {
			if slices.Contains(fingerprints, Fingerprint(spec)^shape) {
				p.Spec, p.recognized = inOrder(spec.Names(), p.Spec), &shape
				if p.Listed != nil && n == len(specs)-1 {
					p.Spec = spec
				}
				return true
			}
		}
	}
	return len(fingerprints) == 0
}

func inOrderOf(schema *arrow.Schema, spec digest.Spec) digest.Spec {
	if schema == nil {
		return spec
	}
	return inOrder(names.Of(schema), spec)
}

// inOrder puts a spec's early columns in an order, if that names them all.
func inOrder(order []string, spec digest.Spec) digest.Spec {
	early := spec.Early()
	if columns := names.Pick(early.Columns, names.Match(order, early.Names())); len(columns) == len(early.Columns) {
		spec.Columns = append(columns, spec.Columns[len(columns):]...)
	}
	return spec
}
