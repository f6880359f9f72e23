// Package tempfile makes private files that vanish when they are closed, or when
// the process ends in any way.
package tempfile

import (
	"cmp"
	"os"
)

const prefix = "keydiff-"

// Create makes one in dir, or in os.TempDir if that is empty.
func Create(dir string) (*os.File, error) { return create(cmp.Or(dir, os.TempDir())) }
