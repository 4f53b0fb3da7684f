package revision

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A source is a repository of the user's, or one of its submodules. Nothing here writes to it.
type source struct {
	git                   // runs at the top of the checkout
	gitDir, common string // these differ in a linked worktree
	format         string // sha1 or sha256
	shallow        bool
}

// discover describes the repository that g runs in.
func discover(ctx context.Context, g git) (*source, error) {
	top, err := g.run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	g.dir = filepath.FromSlash(top)
	out, err := g.run(ctx, "rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format", "--is-shallow-repository")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 || !strings.HasPrefix(lines[2], "sha") {
		return nil, fmt.Errorf("git describes the repository as %q; use git 2.29 or later", out)
	}
	s := &source{git: g, gitDir: lines[0], common: lines[1], format: lines[2], shallow: lines[3] == "true"}
	if !filepath.IsAbs(s.common) {
		s.common = filepath.Join(g.dir, s.common)
	}
	return s, nil
}

// isCheckout reports whether dir is the top of a checkout.
func isCheckout(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}

// nestedGit runs in a checkout inside another. If that is broken, it fails instead of finding the outer one.
func nestedGit(dir string) git {
	return git{dir: dir, options: []string{"--git-dir=.git", "--work-tree=."}}
}

// has reports whether the repository holds a commit.
func (s *source) has(ctx context.Context, commit string) bool {
	_, err := s.run(ctx, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// partial reports whether the clone leaves some files on its server.
func (s *source) partial() bool {
	packs, _ := os.ReadDir(filepath.Join(s.common, "objects", "pack"))
	return slices.ContainsFunc(packs, func(pack fs.DirEntry) bool { return filepath.Ext(pack.Name()) == ".promisor" })
}

// explainMissing adds cause and remedy to a failure to read a commit's files, if the clone is partial.
func (s *source) explainMissing(ctx context.Context, commit string, err error) error {
	if err == nil || ctx.Err() != nil || !s.partial() {
		return err
	}
	return fmt.Errorf("%s is a partial clone, and the files of %.12s could not be fetched (%w); "+
		"run `git fetch --refetch --no-filter` there, or clone without a filter", s.dir, commit, err)
}

// lend makes an empty checkout in dir that reads the source's objects in place. It has the source's
// tags, for git describe, and its remotes, for submodules and for what a partial clone lacks.
func (s *source) lend(ctx context.Context, dir string) (git, error) {
	private := git{dir: dir, private: true}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return private, cacheError(err)
	}
	if _, err := private.run(ctx, "init", "--quiet", "--template=", "--object-format="+s.format); err != nil {
		return private, err
	}
	tags, err := s.feed(ctx, "", "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return private, err
	}
	files := map[string]string{
		"objects/info/alternates": filepath.ToSlash(filepath.Join(s.common, "objects")) + "\n",
		"packed-refs":             tags,
	}
	if s.shallow {
		boundary, err := os.ReadFile(filepath.Join(s.common, "shallow"))
		if err != nil {
			return private, err
		}
		files["shallow"] = string(boundary)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, ".git", name), []byte(content), 0o666); err != nil {
			return private, cacheError(err)
		}
	}
	remotes, err := s.ask(ctx, "config", "--local", "-z", "--get-regexp", `^remote\..*\.(url|promisor|partialclonefilter)$`)
	for _, record := range records(remotes) {
		name, value, _ := strings.Cut(record, "\n")
		if _, err := private.run(ctx, "config", "--add", "--", name, value); err != nil {
			return private, err
		}
	}
	return private, err
}
