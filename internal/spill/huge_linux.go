package spill

import "golang.org/x/sys/unix"

// adviseHuge is only advice: memory works without it.
func adviseHuge(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
