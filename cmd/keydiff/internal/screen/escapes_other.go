//go:build !windows

package screen

import "os"

// enableEscapes reports whether the terminal obeys ANSI escapes.
func enableEscapes(*os.File) bool { return true }
