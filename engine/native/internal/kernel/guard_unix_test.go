//go:build unix

package kernel

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded returns n values that end at an unreadable page, so that a kernel that overruns faults.
func guarded[T any](n int) []T {
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	end := (size + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(memory[end:], unix.PROT_NONE)
	}
	if err != nil {
		panic(err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[end-size])), n)
}
