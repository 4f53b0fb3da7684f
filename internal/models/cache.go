package models

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// cacheVariable names the folder for generated models, if the default will not do.
const cacheVariable = "DECODEBENCH_CACHE"

// cachePath returns where a generated file belongs. Without a home to write to, as in many
// containers, that is under the working folder.
func cachePath(name string) (string, error) {
	dir := os.Getenv(cacheVariable)
	if dir == "" {
		base, err := os.UserCacheDir()
		if dir = filepath.Join(base, "decodebench"); err != nil || os.MkdirAll(dir, 0o755) != nil {
			dir = filepath.Join(".decodebench", "cache")
		}
	}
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
	return fmt.Errorf("cannot write to the model cache: %w; set %s to a folder with room", err, cacheVariable)
}
