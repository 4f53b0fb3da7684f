package workloads

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/textfile"
)

const (
	// maxFileBytes is the largest file. A folder's text is taken up to the same size.
	maxFileBytes = 64 << 20
	// maxFolderFileBytes is the size above which a file in a folder is data rather than writing.
	maxFolderFileBytes = 1 << 20
)

// unreadFolders hold what tools wrote or fetched.
var unreadFolders = []string{"node_modules", "__pycache__", "__MACOSX", "vendor", "venv"}

// IsBuiltIn reports whether Load takes name as a built-in workload's, and so reads no file for it.
func IsBuiltIn(name string) bool { return slices.Contains(builtInNames, name) }

func own(path string) (*Workload, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if w := builtIn(strings.ToLower(path)); w != nil {
			return w, nil
		}
		return nil, fmt.Errorf("%q is neither built in nor a path; choose from %s, or give a file or folder", path, strings.Join(builtInNames, ", "))
	} else if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	w := &Workload{Name: filepath.Base(absolute), Version: ownVersion, tasks: frozenTasks(ownVersion)}
	if slices.Contains(builtInNames, w.Name) {
		w.Name = "./" + w.Name
	}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case info.IsDir():
		err = w.readFolder(path)
	case extension == ".jsonl" || extension == ".ndjson" || extension == ".json":
		w.document = frozenFile("prose.txt")
		err = w.readPrompts(path)
	default:
		w.document, err = textfile.Read(path, maxFileBytes)
	}
	if err == nil && strings.TrimSpace(w.document) == "" {
		err = fmt.Errorf("%s has no text; give a file or folder that has some", path)
	}
	return w, err
}

// readFolder joins a folder's text files in order of name. Hidden files and links are left out.
func (w *Workload) readFolder(root string) error {
	var document strings.Builder
	var skipped []string
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "." {
			return err
		}
		unread := strings.HasPrefix(entry.Name(), ".") || slices.Contains(unreadFolders, entry.Name())
		switch {
		case document.Len() >= maxFileBytes:
			return fs.SkipAll
		case unread && entry.IsDir():
			return fs.SkipDir
		case err == nil && (unread || !entry.Type().IsRegular()):
			return nil
		}
		if text, err := textfile.Read(filepath.Join(root, name), maxFolderFileBytes); err != nil {
			skipped = append(skipped, name)
		} else if strings.TrimSpace(text) != "" {
			fmt.Fprintf(&document, "File: %s\n\n%s\n", name, text)
		}
		return nil
	})
	if len(skipped) > 0 {
		w.Warnings = append(w.Warnings, fmt.Sprintf(
			"Workload %s leaves out files that are binary, unreadable, over 1 MiB or not UTF-8 (%d, such as %s).", w.Name, len(skipped), skipped[0]))
	}
	w.document = document.String()
	return err
}
