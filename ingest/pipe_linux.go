package ingest

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets the writer run further ahead, so that the two processes wake each
// other less often. It does nothing if f is not a pipe, or the system refuses.
func widenPipe(f *os.File) {
	const size = 1 << 20 // the most that Linux allows a user by default
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) })
	}
}
