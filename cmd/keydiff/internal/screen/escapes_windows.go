package screen

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes reports whether the terminal obeys ANSI escapes, which a
// Windows console does only when asked to.
func enableEscapes(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
