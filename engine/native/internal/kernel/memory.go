package kernel

import "unsafe"

const lineBytes = 64

// Allocate returns zeroed memory that starts a cache line, in huge pages where the system gives
// them. It suits what is read from end to end on every step.
func Allocate(size int) []byte {
	memory := make([]byte, size+lineBytes)
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%lineBytes:][:size:size]
	adviseHugePages(memory)
	return memory
}

// AllocateRows is NewRows in such memory.
func AllocateRows(n, size int) Rows {
	memory := Allocate(4 * n * Padded(size))
	return Rows{unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/4), Padded(size)}
}
