// Package binaries identifies the code that an engine runs. Its kernels are usually in shared
// libraries, so the program's own hash says little.
package binaries

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Hashes remembers the SHA-256 of files, by path.
type Hashes map[string]string

// Of returns the hash of each file that can be read, by its name.
func (h Hashes) Of(paths []string) map[string]string {
	named := map[string]string{}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if _, known := h[path]; !known {
			h[path] = hash(path)
		}
		name := filepath.Base(path)
		for named[name] != "" && named[name] != h[path] {
			name += "'"
		}
		if h[path] != "" {
			named[name] = h[path]
		}
	}
	return named
}

func hash(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// IsLibrary reports whether a file is named as a shared library.
func IsLibrary(name string) bool {
	return strings.Contains(name, ".so.") || slices.Contains([]string{".so", ".dylib", ".dll"}, filepath.Ext(name))
}

// Shadowed returns the names of the libraries that were loaded from elsewhere, although the build
// in folder has its own.
func Shadowed(loaded []string, folder string) (names []string) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil
	}
	stem := func(path string) string { before, _, _ := strings.Cut(filepath.Base(path), ".so"); return before }
	built := map[string]bool{}
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read was not loaded
		if err == nil && IsLibrary(entry.Name()) {
			built[stem(entry.Name())] = true
		}
		return nil
	})
	for _, path := range loaded {
		if IsLibrary(filepath.Base(path)) && built[stem(path)] && !strings.HasPrefix(path, folder+string(filepath.Separator)) {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}
