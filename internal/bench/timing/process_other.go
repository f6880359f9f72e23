//go:build !linux

package timing

import "os"

func resources(*os.ProcessState) (peak, written int64) { return 0, 0 }
