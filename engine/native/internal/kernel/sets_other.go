//go:build !amd64 || purego

package kernel

func assemblySets() []*Set { return nil }
