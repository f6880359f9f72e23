package names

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
