//go:build purego || !amd64

package row

// Kernel names the code that scans text on this machine.
func Kernel() string { return "portable" }

func vectorEnds(dst []int32, _ Row) (_ []int32, done int) { return dst, 0 }
