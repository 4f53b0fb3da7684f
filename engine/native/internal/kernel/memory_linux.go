package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// adviseHugePages asks for them wherever one fits within memory.
func adviseHugePages(memory []byte) {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % hugePage)
	if pages := (len(memory) - skip) / hugePage; pages > 0 {
		_ = unix.Madvise(memory[skip:][:pages*hugePage], unix.MADV_HUGEPAGE) // advice: failing costs only speed
	}
}
