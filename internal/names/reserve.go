package names

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Reserve returns an error if a column of schema could be taken for one of the
// folded names that an output adds to it.
func Reserve(schema *arrow.Schema, reserved ...string) error {
	for _, name := range Of(schema) {
		if slices.Contains(reserved, Fold(name)) {
			return fmt.Errorf("the source has a column named %q, and the changes need that name for a column of their own; rename it in the source", name)
		}
	}
	return nil
}
