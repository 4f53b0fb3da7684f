package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkOut fills dir with a commit, its submodules, and the changes to both.
func (s *source) checkOut(ctx context.Context, dir, commit string, c changes, tell func(string)) error {
	private, err := s.lend(ctx, dir)
	if err != nil {
		return err
	}
	var entries []entry
	if commit != "" { // an untracked clone may have none
		if _, err := private.run(ctx, "read-tree", "--reset", "-u", commit); err != nil {
			return s.explainMissing(ctx, commit, err)
		}
		if _, err := private.run(ctx, "update-ref", "--no-deref", "HEAD", commit); err != nil {
			return err
		}
		if entries, err = private.entries(ctx, "-r", commit); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if e.mode == submoduleMode && !c.replaces(e.path) {
			if err := s.checkOutSubmodule(ctx, private, e, tell); err != nil {
				return err
			}
		}
	}
	return c.apply(ctx, dir, tell)
}

// replaces reports whether the working tree has something else, or nothing, at a path.
func (c changes) replaces(path string) bool {
	return slices.Contains(c.removed, path) ||
		slices.ContainsFunc(c.files, func(f file) bool { return f.path == path }) ||
		slices.ContainsFunc(c.nested, func(n nested) bool { return n.path == path })
}

func (c changes) apply(ctx context.Context, dir string, tell func(string)) error {
	tree, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, path := range c.removed {
		if _, err := tree.Lstat(path); err != nil {
			continue // it was never committed
		}
		if err := tree.RemoveAll(path); err != nil {
			return err
		}
		for _, folder := range slices.Backward(folders(path)) {
			_ = tree.Remove(folder) // only if it is empty now
		}
	}
	for _, n := range c.nested {
		if err := errors.Join(tree.RemoveAll(n.path), tree.MkdirAll(n.path, 0o777)); err != nil {
			return err
		}
		if err := n.source.checkOut(ctx, filepath.Join(dir, n.path), n.commit, n.changes, tell); err != nil {
			return err
		}
	}
	for _, f := range c.files {
		if err := cmp.Or(context.Cause(ctx), f.place(tree)); err != nil {
			return err
		}
	}
	return nil
}

// checkOutSubmodule takes a submodule from the user's copy if that has the commit, and else from its server.
func (s *source) checkOutSubmodule(ctx context.Context, parent git, e entry, tell func(string)) error {
	name, err := submoduleName(ctx, parent, e.path)
	if err != nil {
		return err
	}
	for _, place := range s.submodulePlaces(name, e.path) {
		if found, err := discover(ctx, place); err == nil && found.has(ctx, e.hash) {
			return found.checkOut(ctx, filepath.Join(parent.dir, e.path), e.hash, changes{}, tell)
		}
	}
	if name == "" { // committed by accident, most likely: a clone leaves it empty too
		return context.Cause(ctx)
	}
	tell(fmt.Sprintf("Fetching submodule %s, as the checkout lacks its commit %.7s", e.path, e.hash))
	_, err = parent.run(ctx, "submodule", "--quiet", "update", "--init", "--recursive", "--", e.path)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the checkout lacks commit %.12s of submodule %s, and it could not be fetched (%w); "+
			"run `git submodule update --init --recursive`, then `git fetch` in the submodule, with --unshallow if it is shallow", e.hash, e.path, err)
	}
	return err
}

// submoduleName returns what .gitmodules calls the submodule at a path, or "".
func submoduleName(ctx context.Context, parent git, path string) (string, error) {
	out, err := parent.ask(ctx, "config", "--file", ".gitmodules", "-z", "--get-regexp", `^submodule\..*\.path$`)
	for _, record := range records(out) {
		if key, ok := strings.CutSuffix(record, ".path\n"+path); ok {
			return strings.TrimPrefix(key, "submodule."), nil
		}
	}
	return "", err
}

// submodulePlaces returns where the user may have a submodule. Git keeps its objects under its name
// even after it is moved or removed.
func (s *source) submodulePlaces(name, path string) []git {
	var places []git
	if dir := filepath.Join(s.dir, path); isCheckout(dir) {
		places = append(places, nestedGit(dir))
	}
	if filepath.IsLocal(name) {
		for _, gitDir := range slices.Compact([]string{s.gitDir, s.common}) {
			places = append(places, git{dir: filepath.Join(gitDir, "modules", name), options: []string{"--git-dir=.", "--work-tree=."}})
		}
	}
	return places
}
