package revision

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	resultsFolder = ".decodebench"
	// largeBytes is the size beyond which an untracked file is taken for a model or data, and left out.
	// Linking to it would be quick too, but would let a build write to the user's checkout.
	largeBytes = 64 << 20
)

// changes are what a working tree has that its HEAD does not. Paths are from its top, with slashes.
type changes struct {
	removed []string
	files   []file
	nested  []nested
	leftOut []string // large files; these do not count as changes
}

// A nested checkout is a submodule that differs from what is recorded, or an untracked clone.
type nested struct {
	path, commit string
	source       *source
	changes      changes
}

func (c changes) empty() bool { return len(c.removed)+len(c.files)+len(c.nested) == 0 }

// identify writes what tells these changes from any others.
func (c changes) identify(w io.Writer) {
	fmt.Fprintf(w, "%q", c.removed)
	for _, f := range c.files {
		fmt.Fprintf(w, "%q %o %x\n", f.path, f.mode, f.sum)
	}
	for _, n := range c.nested {
		fmt.Fprintf(w, "%q %s {", n.path, n.commit)
		n.changes.identify(w)
		fmt.Fprintf(w, "}")
	}
}

// A state is why a path of the working tree needs a look.
type state int

const (
	submodule state = iota + 1 // at the recorded commit, though its files may differ
	changed
	untracked
)

// snapshot records the uncommitted changes.
func (s *source) snapshot(ctx context.Context) (changes, error) {
	var c changes
	states, err := s.survey(ctx)
	if err != nil {
		return c, err
	}
	cache, _ := os.Stat(buildsFolder())
	room := int64(keptBytes)
	for _, path := range slices.Sorted(maps.Keys(states)) {
		if ctx.Err() != nil {
			return c, context.Cause(ctx)
		}
		if s.isOurs(path, cache) {
			continue
		}
		full := filepath.Join(s.dir, path)
		info, err := os.Lstat(full)
		switch {
		case err == nil && info.IsDir() && isCheckout(full):
			if err := c.addNested(ctx, full, path, states[path]); err != nil {
				return c, err
			}
		case states[path] == submodule:
		case err != nil || !info.Mode().IsRegular() && info.Mode().Type() != os.ModeSymlink || s.behindLink(path):
			c.removed = append(c.removed, path)
		case states[path] == untracked && info.Size() > largeBytes:
			c.leftOut = append(c.leftOut, path)
		default:
			f, err := record(s.dir, path, info, &room)
			if err != nil {
				return c, fmt.Errorf("%w; make it readable, or have git ignore it", err)
			}
			c.files = append(c.files, f)
		}
	}
	return c, nil
}

func (c *changes) addNested(ctx context.Context, dir, path string, why state) error {
	s, err := discover(ctx, nestedGit(dir))
	if err != nil {
		return fmt.Errorf("cannot read the checkout in %s (%w); repair it, or have git ignore it", dir, err)
	}
	inner, err := s.snapshot(ctx)
	for _, name := range inner.leftOut {
		c.leftOut = append(c.leftOut, path+"/"+name)
	}
	if why != submodule || !inner.empty() {
		c.nested = append(c.nested, nested{path, s.lookUp(ctx, "HEAD"), s, inner})
	}
	return err
}

// survey returns the paths that may differ from HEAD.
func (s *source) survey(ctx context.Context) (map[string]state, error) {
	index, err := s.run(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	states := map[string]state{}
	for _, record := range records(index) {
		about, path, _ := strings.Cut(record, "\t")
		switch fields := strings.Fields(about); {
		case fields[1] == submoduleMode:
			states[path] = submodule
		case fields[0] != "H": // status does not look at files marked assume-unchanged or skip-worktree
			if info, err := os.Lstat(filepath.Join(s.dir, path)); err == nil && info.Mode().IsRegular() {
				if hash, _ := s.run(ctx, "hash-object", "--", path); hash != fields[2] {
					states[path] = changed
				}
			}
		}
	}
	status, err := s.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	for _, record := range records(status) {
		path := strings.TrimSuffix(record[len("XY "):], "/")
		if record[0] != '?' {
			states[path] = changed
		} else if states[path] == 0 {
			states[path] = untracked
		}
	}
	return states, err
}

// isOurs reports whether a path is among decodebench's results or, as CI often has the cache inside
// the checkout, its builds.
func (s *source) isOurs(path string, builds os.FileInfo) bool {
	return slices.ContainsFunc(folders(path), func(folder string) bool {
		name := filepath.Base(folder)
		if builds == nil || name != builds.Name() {
			return name == resultsFolder
		}
		info, err := os.Stat(filepath.Join(s.dir, folder))
		return err == nil && os.SameFile(info, builds)
	})
}

// behindLink reports whether one of a path's folders has been replaced by a link.
func (s *source) behindLink(path string) bool {
	return slices.ContainsFunc(folders(path), func(folder string) bool {
		_, err := os.Readlink(filepath.Join(s.dir, folder))
		return err == nil
	})
}

// folders returns "a" and "a/b" for "a/b/c".
func folders(path string) []string {
	var list []string
	for i, r := range path {
		if r == '/' {
			list = append(list, path[:i])
		}
	}
	return list
}
