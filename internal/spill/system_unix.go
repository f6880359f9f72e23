//go:build unix

package spill

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func mapMemory(size, small int) (whole, usable []byte, err error) {
	whole, err = unix.Mmap(-1, 0, size+slabSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, nil, err
	}
	usable = whole[-(uintptr(unsafe.Pointer(&whole[0]))+uintptr(small))%slabSize:][:size:size]
	if small < size {
		adviseHuge(usable[small:])
	}
	return whole, usable, nil
}

// unmap can fail only for memory that mapMemory did not return.
func unmap(whole []byte) { _ = unix.Munmap(whole) }
