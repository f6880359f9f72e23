package main

import (
	"os"
	"syscall"
)

func peakOf(state *os.ProcessState) int64 { return 1024 * state.SysUsage().(*syscall.Rusage).Maxrss }
