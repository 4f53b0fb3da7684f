package publish

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/page"
)

// A folder's layout. All but the runs and the ignore file is the site.
const (
	runsFolder, runEnding   = "runs", ".jsonl"
	pagesFolder, pageEnding = "pages", ".html"
	indexFile, badgeFile    = "index.html", "badge.svg"
	ignoreFile              = ".gitignore"
	// ignoreRules must never change: two branches that both add them merge only if they agree.
	ignoreRules = "# decodebench publish builds these from runs/.\n/index.html\n/badge.svg\n/pages/\n"
)

type folder string

func (f folder) path(parts ...string) string {
	return filepath.Join(string(f), filepath.Join(parts...))
}

func (f folder) run(name string) string { return f.path(runsFolder, name+runEnding) }

// checkOurs keeps the site from replacing someone's own.
func (f folder) checkOurs() error {
	for _, name := range []string{indexFile, badgeFile} {
		if data, err := os.ReadFile(f.path(name)); err == nil && !page.IsOurs(data) && !bytes.Contains(data, []byte("<title>decodebench: ")) {
			return fmt.Errorf("%s is not decodebench's, and would be replaced; move it, or choose another --out", f.path(name))
		}
	}
	return nil
}

// runs returns the names of the published runs, in order.
func (f folder) runs() ([]string, error) { return f.names(runsFolder, runEnding) }

func (f folder) names(subfolder, ending string) (names []string, err error) {
	entries, err := os.ReadDir(f.path(subfolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot publish there: %w; choose another --out", err)
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ending); ok && name != "" && entry.Type().IsRegular() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// saveRun leaves alone a copy whose line ends git has changed.
func (f folder) saveRun(name, text string) error {
	if old, err := os.ReadFile(f.run(name)); err == nil && strings.ReplaceAll(string(old), "\r\n", "\n") == text {
		return nil
	}
	return save(f.run(name), []byte(text))
}

// save writes a file whole or not at all, and does not touch one that is already so.
func save(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	partial := fmt.Sprintf("%s.%x.partial", path, rand.Uint32())
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(partial, data, 0o644)
	}
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // it may not have been made
		return fmt.Errorf("cannot publish there: %w; make room, or choose another --out", err)
	}
	return nil
}

// writeSite writes the index and the newest run's badge, and drops what was built from runs that are gone.
func (f folder) writeSite(listed map[string]listing) error {
	newest := slices.SortedFunc(maps.Values(listed), func(a, b listing) int { return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(a.Name, b.Name)) })
	runs := []page.Run{}
	for _, l := range newest {
		runs = append(runs, l.Run)
	}
	var index bytes.Buffer
	if err := page.Site(&index, runs); err != nil {
		return err
	}
	err := cmp.Or(f.ignoreSite(), save(f.path(indexFile), index.Bytes()), f.dropPages(listed))
	if len(newest) == 0 {
		return cmp.Or(err, os.RemoveAll(f.path(badgeFile)))
	}
	return cmp.Or(err, save(f.path(badgeFile), []byte(newest[0].badge)))
}

// ignoreSite leaves an ignore file that is there already, since its owner may want the site in git.
func (f folder) ignoreSite() error {
	if _, err := os.Stat(f.path(ignoreFile)); err == nil {
		return nil
	}
	return save(f.path(ignoreFile), []byte(ignoreRules))
}

func (f folder) dropPages(listed map[string]listing) error {
	names, err := f.names(pagesFolder, pageEnding)
	for _, name := range names {
		if _, ok := listed[name]; ok {
			continue
		}
		path := f.path(pagesFolder, name+pageEnding)
		if data, _ := os.ReadFile(path); page.IsOurs(data) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
