//go:build !(amd64 || arm64) || purego

package kernel

func assemblySets() []*Set { return nil }
