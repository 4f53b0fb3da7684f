// Package gguf reads and writes GGUF model files.
package gguf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/edsrzf/mmap-go"
)

// A File is a mapped model, which may be split over several files on disk.
type File struct {
	Metadata Metadata
	Tensors  []Tensor // their data are valid until Close
	Paths    []string // of every part, in order

	byName map[string]int
	maps   []mmap.MMap
}

var partSuffix = regexp.MustCompile(`-\d{5}-of-(\d{5})\.gguf$`)

// Open maps the model at path. For a split model, path may name any part.
func Open(path string) (*File, error) {
	f := &File{byName: map[string]int{}}
	if err := f.mapParts(path); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) mapParts(path string) error {
	partPath := func(n int) string {
		return partSuffix.ReplaceAllString(path, fmt.Sprintf("-%05d-of-${1}.gguf", n))
	}
	for n := 1; n == 1 || n <= f.Metadata.Int("split.count", 1); n++ {
		if n > 1 && partPath(n) == partPath(1) {
			return fmt.Errorf("%s is one part of a split model; name the parts NAME-00001-of-%05d.gguf and so on",
				path, f.Metadata.Int("split.count", 1))
		}
		if err := f.mapPart(partPath(n)); err != nil {
			return err
		}
	}
	if want := f.Metadata.Int("split.tensors.count", len(f.Tensors)); want != len(f.Tensors) {
		return Corrupt(path, fmt.Errorf("its parts hold %d of %d tensors", len(f.Tensors), want))
	}
	return nil
}

func (f *File) mapPart(path string) error {
	data, err := mapFile(path)
	if err != nil {
		return err
	}
	f.maps, f.Paths = append(f.maps, data), append(f.Paths, path)
	metadata, tensors, err := Parse(data)
	if err != nil {
		return Corrupt(path, err)
	}
	if f.Metadata == nil {
		f.Metadata = metadata
	}
	for _, t := range tensors {
		if _, twice := f.byName[t.Name]; twice {
			return Corrupt(path, fmt.Errorf("tensor %q appears twice", t.Name))
		}
		f.byName[t.Name] = len(f.Tensors)
		f.Tensors = append(f.Tensors, t)
	}
	return nil
}

func mapFile(path string) (mmap.MMap, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("model file %s does not exist; check the path", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("model %s is not a file; give the path of a .gguf file", path)
	case info.Size() == 0:
		return nil, Corrupt(path, errors.New("it is empty"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	return data, nil
}

// Corrupt returns the error for a file that is damaged or contradicts itself.
func Corrupt(path string, cause error) error {
	return fmt.Errorf("%s is not a usable GGUF model: %w; download or convert it again", path, cause)
}

// Tensor returns the tensor with the given name.
func (f *File) Tensor(name string) (Tensor, bool) {
	i, ok := f.byName[name]
	if !ok {
		return Tensor{}, false
	}
	return f.Tensors[i], true
}

// WeightBytes returns the size of all tensors.
func (f *File) WeightBytes() (bytes int64) {
	for _, t := range f.Tensors {
		bytes += int64(len(t.Data))
	}
	return bytes
}

// Close unmaps the file.
func (f *File) Close() error {
	var err error
	for i := range f.maps {
		err = errors.Join(err, f.maps[i].Unmap())
	}
	f.maps = nil
	return err
}
