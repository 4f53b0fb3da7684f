// Package revision turns git revisions into built folders. It only reads the user's checkout: a
// build has a repository of its own in the cache, which borrows the checkout's objects.
package revision

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// These are for errors.Is. The errors that match them have messages of their own.
var (
	ErrNoRepository = errors.New("not a git checkout")
	ErrUnknown      = errors.New("unknown revision")
	ErrBuild        = errors.New("build failed")
)

// A failure is of one of the kinds above, without repeating its words.
type failure struct {
	kind    error
	message string
}

func (f failure) Error() string { return f.message }
func (f failure) Unwrap() error { return f.kind }

func fail(kind error, format string, args ...any) error {
	return failure{kind, fmt.Sprintf(format, args...)}
}

// A Repository is a checkout of the user's.
type Repository struct {
	*source
	prefix string
}

// Open returns the repository that holds dir. If there is none, or no git, the error is ErrNoRepository.
func Open(ctx context.Context, dir string) (*Repository, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, fail(ErrNoRepository, "revisions need git, which is not on the PATH; install it")
	}
	found, err := discover(ctx, git{dir: dir})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		dir, _ = filepath.Abs(dir)
		return nil, fail(ErrNoRepository, "found no git checkout at %s (%v); run this inside the engine's checkout", dir, err)
	}
	prefix, err := git{dir: dir}.run(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	return &Repository{found, filepath.FromSlash(strings.TrimSuffix(prefix, "/"))}, nil
}

// Prefix returns the folder given to Open, relative to the top of the checkout. It is "" at the top.
func (r *Repository) Prefix() string { return r.prefix }
