package model

import (
	"math/rand/v2"
	"slices"
)

// dice is a scenario's only source of chance.
type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// weighted is a choice that is drawn in proportion to its weight.
type weighted[T any] struct {
	weight int
	choice T
}

func pickWeighted[T any](d dice, choices []weighted[T]) T {
	var all []T
	for _, c := range choices {
		all = append(all, slices.Repeat([]T{c.choice}, c.weight)...)
	}
	return pick(d, all...)
}

func shuffled[T any](d dice, items []T) []T {
	items = slices.Clone(items)
	d.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
	return items
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func groupBy[T any](items []T, keyOf func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		groups[keyOf(item)] = append(groups[keyOf(item)], item)
	}
	return groups
}
