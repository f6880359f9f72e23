package names

import (
	"maps"
	"slices"
)

// Pick returns the items at these positions, and skips any that is negative.
func Pick[T any](list []T, positions []int) []T {
	out := make([]T, 0, len(positions))
	for _, at := range positions {
		if at >= 0 {
			out = append(out, list[at])
		}
	}
	return out
}

// Unmatched returns those of list that others lacks. It is never nil.
func Unmatched(list, others []string) []string {
	out := []string{}
	for i, at := range Match(list, others) {
		if at < 0 {
			out = append(out, list[i])
		}
	}
	return out
}

// Unrename returns a table's names under those of a source, from a map of the source's
// names to the table's. A column of the table's own that is in the way gets a prefix.
func Unrename(have []string, rename map[string]string) []string {
	sources, stored := Pairs(rename)
	out, renamed := slices.Clone(have), Match(stored, have)
	for i, at := range Match(sources, have) {
		if at >= 0 && renamed[i] >= 0 {
			out[at] = "table." + have[at]
		}
	}
	for i, at := range renamed {
		if at >= 0 {
			out[at] = sources[i]
		}
	}
	return out
}

// Pairs returns the names of a map in order, and their values.
func Pairs(m map[string]string) (names, values []string) {
	names = slices.Sorted(maps.Keys(m))
	for _, name := range names {
		values = append(values, m[name])
	}
	return names, values
}
