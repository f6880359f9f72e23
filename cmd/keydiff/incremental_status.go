package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// showSelection gives the fields of a status that concern filters, records and cutoffs.
func (r statusResult) showSelection(field func(name, text string)) {
	field("where", r.Where)
	field("tombstone", r.DeletedWhen)
	for _, column := range slices.Sorted(maps.Keys(r.Scope)) {
		field("scope", column+"="+r.Scope[column])
	}
	if r.Collapse {
		field("collapse", "one record per key")
	}
	field("lists", strings.Join(r.Lists, ", "))
	if last := r.Cutoffs.LastFull; !last.IsZero() {
		field("last full", last.Local().Format(time.DateTime)+" ("+humanize.Time(last)+")")
	}
	if r.Cutoffs.FullPending {
		field("next run", "full, since the last one was not all delivered")
	}
	for _, c := range r.Cutoffs.Instances {
		field("cutoff", cmp.Or(c.Value, "none")+" on "+c.Instance)
	}
}
