package hub

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A cache is one repository's part of huggingface_hub's cache:
//
//	models--OWNER--REPO/blobs/HASH              the contents of a file
//	models--OWNER--REPO/snapshots/COMMIT/NAME   a link to a blob or, without links, the file itself
//	models--OWNER--REPO/refs/main               the commit last seen
//	.locks/models--OWNER--REPO/HASH.lock        held by whoever writes that blob
type cache struct{ root, repo string }

func (c cache) folder() string { return "models--" + strings.Replace(c.repo, "/", "--", 1) }

func (c cache) path(elem ...string) string {
	return filepath.Join(c.root, c.folder(), filepath.Join(elem...))
}

func (c cache) blob(f file) string     { return c.path("blobs", f.hash) }
func (c cache) snapshot(f file) string { return c.path("snapshots", f.revision, f.name) }

func (c cache) lock(f file) string {
	return filepath.Join(c.root, ".locks", c.folder(), f.hash+".lock")
}

// partial returns where a blob grows, under its lock.
func (c cache) partial(f file) string { return c.blob(f) + ".incomplete" }

// scratch returns a name that no one else will write to.
func (c cache) scratch() string { return c.path("blobs", rand.Text()+".incomplete") }

// holds reports whether path has f's size. Files are hashed on their way in, not on every use.
func holds(path string, f file) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == f.size
}

func (c cache) head() string {
	ref, _ := os.ReadFile(c.path("refs", "main"))
	return strings.TrimSpace(string(ref))
}

// setHead records the main branch's commit, with no newline, which huggingface_hub would take for
// part of it. A failure is ignored so that a cache which is read-only can still be used.
func (c cache) setHead(revision string) {
	if c.head() == revision || os.MkdirAll(c.path("refs"), 0o777) != nil {
		return
	}
	scratch := c.scratch()
	if os.WriteFile(scratch, []byte(revision), 0o666) != nil || os.Rename(scratch, c.path("refs", "main")) != nil {
		_ = os.Remove(scratch)
	}
}

// revisions lists the snapshots: the main branch's, then the others from the newest.
func (c cache) revisions() (revisions []string) {
	entries, _ := os.ReadDir(c.path("snapshots"))
	changed := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && hashPattern.MatchString(entry.Name()) {
			revisions, changed[entry.Name()] = append(revisions, entry.Name()), info.ModTime()
		}
	}
	slices.SortStableFunc(revisions, func(a, b string) int { return changed[b].Compare(changed[a]) })
	if i := slices.Index(revisions, c.head()); i > 0 {
		revisions = slices.Concat(revisions[i:i+1], revisions[:i], revisions[i+1:])
	}
	return revisions
}

// variants returns the latest complete copy of each cached model. Older snapshots count, because
// pulling one quantisation moves the head away from those pulled before it.
func (c cache) variants() (all variants) {
	seen := map[string]bool{}
	for _, revision := range c.revisions() {
		for _, v := range group(c.files(revision)) {
			if name := v.parts[0].name; v.complete() && !seen[name] {
				all, seen[name] = append(all, v), true
			}
		}
	}
	return all
}

// files lists a snapshot, leaving out broken links and whatever cannot be read.
func (c cache) files(revision string) (files []file) {
	snapshot := os.DirFS(c.path("snapshots", revision))
	_ = fs.WalkDir(snapshot, ".", func(name string, _ fs.DirEntry, _ error) error {
		if info, err := fs.Stat(snapshot, name); err == nil && info.Mode().IsRegular() {
			files = append(files, file{revision: revision, name: name, size: info.Size()})
		}
		return nil
	})
	return files
}

// lacks says that the cache could not answer, and what it has instead.
func (c cache) lacks(held variants) string {
	if len(held) == 0 {
		return "the model is not in the cache at " + c.root
	}
	return "no single model in the cache matches (it has " + held.names(held) + ")"
}
