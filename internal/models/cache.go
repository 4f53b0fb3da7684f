package models

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/decodebench/decodebench/internal/host"
)

// cachePath returns where a generated file belongs.
func cachePath(name string) (string, error) {
	dir := host.CacheFolder()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", cacheError(err)
	}
	return filepath.Abs(filepath.Join(dir, name))
}

// store writes a file whole or not at all.
func store(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return cacheError(err)
	}
	defer os.Remove(file.Name())
	buffered := bufio.NewWriterSize(file, 1<<20)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if closeErr := file.Close(); err == nil {
		err = errors.Join(closeErr, os.Chmod(file.Name(), 0o644))
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return cacheError(err)
	}
	return nil
}

func cacheError(err error) error {
	return fmt.Errorf("cannot write to the model cache: %w; set %s to a folder with room", err, host.CacheVariable)
}
