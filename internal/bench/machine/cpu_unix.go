//go:build unix

package machine

import (
	"syscall"
	"time"
)

// cpuTime returns the user and system time of all of this process's threads.
func cpuTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // fails only on a bad argument
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
