//go:build !unix

package gguf

// Evict does nothing here: the system trims unused mapped pages by itself.
func (f *File) Evict() {}
