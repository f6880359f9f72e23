package timing

import (
	"os"
	"syscall"
)

func resources(state *os.ProcessState) (peak, written int64) {
	used := state.SysUsage().(*syscall.Rusage)
	return 1024 * int64(used.Maxrss), 512 * int64(used.Oublock) //nolint:unconvert // they have 32 bits on some systems
}
