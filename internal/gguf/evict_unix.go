//go:build unix

package gguf

import "golang.org/x/sys/unix"

// Evict takes the file's pages out of this process's resident memory. They come back when read.
func (f *File) Evict() {
	for _, data := range f.maps {
		_ = unix.Madvise(data, unix.MADV_DONTNEED) // advice: failing costs only memory
	}
}
