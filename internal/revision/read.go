package revision

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ReadFile returns a file of a revision, by its path from the top of the tree. If there is no such
// file, the error is fs.ErrNotExist. The working tree's files are read from the checkout; a commit's
// do not include those of its submodules.
func (r *Repository) ReadFile(ctx context.Context, rev Revision, path string) ([]byte, error) {
	absent := fail(fs.ErrNotExist, "%s has no file %s", rev.label(), path)
	if !filepath.IsLocal(path) || strings.ContainsAny(path, "\n\x00") {
		return nil, absent
	}
	if rev.Name == WorkingTree || rev.Modified {
		return os.ReadFile(filepath.Join(r.dir, path))
	}
	reader := r.git
	if r.partial() { // the file may have to be fetched, and not into the user's clone
		dir, err := os.MkdirTemp("", "decodebench-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		if reader, err = r.lend(ctx, dir); err != nil {
			return nil, err
		}
	}
	path = filepath.ToSlash(filepath.Clean(path))
	out, err := reader.feed(ctx, rev.Commit+":"+path+"\n", "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
	if err != nil {
		return nil, r.explainMissing(ctx, rev.Commit, err)
	}
	if content, isFile := strings.CutPrefix(out, "blob\n"); isFile {
		return []byte(strings.TrimSuffix(content, "\n")), nil
	}
	// An object that the clone lacks gets the same answer as a name that the tree lacks.
	listed, err := reader.entries(ctx, rev.Commit, "--", path)
	if err == nil && len(listed) == 1 && strings.HasPrefix(listed[0].mode, "100") {
		err = fmt.Errorf("git cannot read %s of %s", path, rev.label())
	}
	return nil, cmp.Or(r.explainMissing(ctx, rev.Commit, err), absent)
}
