package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// adviseHugePages asks for them wherever one fits within memory, which is all zeros. The runtime may
// have written those zeros, and so taken small pages: they are given back first.
func adviseHugePages(memory []byte) {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % hugePage)
	if pages := (len(memory) - skip) / hugePage; pages > 0 {
		for _, advice := range []int{unix.MADV_DONTNEED, unix.MADV_HUGEPAGE} {
			_ = unix.Madvise(memory[skip:][:pages*hugePage], advice) // failing costs only speed
		}
	}
}
