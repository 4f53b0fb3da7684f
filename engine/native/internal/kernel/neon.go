package kernel

// This is apart from sets_arm64.go since go generate passes over the files of other architectures.
//go:generate go run -C ../../../../tools/kernels ./neon -dir ../../engine/native/internal/kernel
