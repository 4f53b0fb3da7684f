package revision

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// A Build is a built revision. It stays in the cache at least until it is closed.
type Build struct {
	Dir    string // the top of its tree
	Cached bool   // it was built earlier

	hold *flock.Flock
}

// Close releases the build, which stays cached.
func (b *Build) Close() error { return b.hold.Close() }

// A recipe is all that decides what a build holds.
type recipe struct {
	rev             Revision
	prefix, command string
	script          changes // the command's script, if it comes from the checkout
}

func (p recipe) key() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q %q\n", p.rev.Commit, p.prefix, p.command)
	p.rev.changes.identify(hash)
	p.script.identify(hash)
	return fmt.Sprintf("%.7s-%.8x", p.rev.Commit, hash.Sum(nil))
}

// Build checks a revision out in the cache and runs a shell command there, in the folder that Prefix
// names, unless that was done before. An empty command only checks out. If the command fails, the
// error is ErrBuild; if ctx ends, all that the command started is killed. Progress goes to tell.
func (r *Repository) Build(ctx context.Context, rev Revision, command string, tell func(string)) (*Build, error) {
	if !hashPattern.MatchString(rev.Commit) {
		return nil, fail(ErrUnknown, "%q is not a commit's hash", rev.Commit)
	}
	if tell == nil {
		tell = func(string) {}
	}
	p := recipe{rev: rev, command: strings.TrimSpace(command)}
	if p.command != "" {
		p.prefix = r.prefix
	}
	var err error
	if p.script, err = r.borrowScript(ctx, rev, p.command); err != nil {
		return nil, r.explainMissing(ctx, rev.Commit, err)
	}
	for _, script := range p.script.files {
		tell(fmt.Sprintf("Using the checkout's copy of %s for %s", script.path, rev.label()))
	}
	if large := rev.changes.leftOut; len(large) > 0 {
		tell(fmt.Sprintf("Leaving large untracked files out of the build (%s); `git add` any that it needs", strings.Join(large, ", ")))
	}
	builds, err := filepath.Abs(buildsFolder())
	if err != nil {
		return nil, cacheError(err)
	}
	s := slot(filepath.Join(builds, p.key()))
	b := &Build{Dir: s.tree()}
	if b.hold, err = s.hold(ctx); err != nil {
		return nil, err
	}
	evict(builds)
	if b.Cached, err = r.buildOnce(ctx, s, p, tell); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	if b.Cached {
		tell("Using the cached build of " + rev.label())
	}
	return b, nil
}

// buildOnce builds in a slot, unless somebody else has or does.
func (r *Repository) buildOnce(ctx context.Context, s slot, p recipe, tell func(string)) (cached bool, err error) {
	if s.finished() {
		return true, nil
	}
	lock, err := s.claim(ctx, func() { tell("Waiting for another decodebench to build " + p.rev.label()) })
	if err != nil {
		return false, err
	}
	defer lock.Close()
	if s.finished() {
		return true, nil
	}
	if p.command == "" {
		tell("Checking out " + p.rev.label())
	} else {
		tell(fmt.Sprintf("Building %s: %s", p.rev.label(), p.command))
	}
	if err := s.clear(); err != nil {
		return false, cacheError(err)
	}
	if err = r.checkOut(ctx, s.tree(), p.rev.Commit, p.rev.changes, tell); err == nil {
		err = p.script.apply(ctx, s.tree(), tell)
	}
	if err != nil {
		return false, fmt.Errorf("cannot check out %s: %w", p.rev.label(), err)
	}
	if p.command != "" {
		if err := p.run(ctx, s); err != nil {
			return false, err
		}
	}
	return false, cacheError(os.WriteFile(s.marker(), []byte(p.rev.Commit+"\n"+p.command+"\n"), 0o666))
}
