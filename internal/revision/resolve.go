package revision

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// WorkingTree names the checkout as it is, with its uncommitted changes.
const WorkingTree = "."

const deepen = "this clone is shallow; deepen it with `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"

var hashPattern = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)

// A Revision is a commit, or the working tree.
type Revision struct {
	Name    string // as it was asked for, or else the abbreviated hash
	Commit  string // the full hash
	Subject string
	Time    time.Time // the committer's
	Parents []string
	// Modified marks a working tree with uncommitted changes. Commit and Time are then HEAD's,
	// and HEAD is the only parent.
	Modified bool

	changes changes
}

// label names the revision in a message.
func (rev Revision) label() string {
	switch {
	case rev.Modified:
		return "the working tree"
	case strings.HasPrefix(rev.Commit, rev.Name):
		return fmt.Sprintf("%.12s", cmp.Or(rev.Name, rev.Commit))
	}
	return fmt.Sprintf("%s (%.7s)", rev.Name, rev.Commit)
}

// Resolve finds a commit by any name that git knows. "A...B" is the merge base of the two, either
// of which defaults to HEAD, and "." is the working tree as it is now. If there is no such
// revision, the error is ErrUnknown.
func (r *Repository) Resolve(ctx context.Context, name string) (Revision, error) {
	find := r.commit
	if strings.Contains(name, "...") && !strings.HasPrefix(name, ":/") {
		find = r.mergeBase
	}
	commit, err := find(ctx, name)
	if err != nil {
		return Revision{}, err
	}
	found, err := r.describe(ctx, commit, "--no-walk")
	if err != nil {
		return Revision{}, err
	}
	rev := found[commit]
	if rev.Name = name; name == WorkingTree {
		if rev.changes, err = r.snapshot(ctx); err != nil {
			return Revision{}, err
		}
		if rev.Modified = !rev.changes.empty(); rev.Modified {
			rev.Subject, rev.Parents = "uncommitted changes", []string{commit}
		}
	}
	return rev, nil
}

// commit returns the full hash for a name.
func (r *Repository) commit(ctx context.Context, name string) (string, error) {
	if name == WorkingTree {
		name = "HEAD"
	}
	commit := r.lookUp(ctx, name)
	switch {
	case commit != "":
		return commit, nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case name == "HEAD":
		return "", fail(ErrUnknown, "%s has no commit yet; make one", r.dir)
	case name != "" && r.lookUp(ctx, "refs/remotes/origin/"+name) != "":
		return "", fail(ErrUnknown, "there is no revision %q; did you mean origin/%s?", name, name)
	case r.shallow:
		return "", fail(ErrUnknown, "there is no revision %q, but %s", name, deepen)
	}
	return "", fail(ErrUnknown, "there is no revision %q in %s; check the name, or fetch it", name, r.dir)
}

// lookUp returns the commit that a name leads to, or "".
func (s *source) lookUp(ctx context.Context, name string) string {
	if strings.HasPrefix(name, "-") {
		return ""
	}
	// In two steps, as a name such as ":/text" would swallow the suffix.
	object, _ := s.run(ctx, "rev-parse", "--verify", "--quiet", name)
	if !hashPattern.MatchString(object) {
		return ""
	}
	commit, _ := s.run(ctx, "rev-parse", "--verify", "--quiet", object+"^{commit}")
	return commit
}

func (r *Repository) mergeBase(ctx context.Context, name string) (string, error) {
	left, right, _ := strings.Cut(name, "...")
	left, right = cmp.Or(left, "HEAD"), cmp.Or(right, "HEAD")
	a, err := r.commit(ctx, left)
	if err != nil {
		return "", err
	}
	b, err := r.commit(ctx, right)
	if err != nil {
		return "", err
	}
	base, err := r.ask(ctx, "merge-base", a, b)
	switch {
	case base != "" || err != nil:
		return base, err
	case r.shallow:
		return "", fail(ErrUnknown, "found no merge base of %s and %s, but %s", left, right, deepen)
	}
	return "", fail(ErrUnknown, "%s and %s have no history in common; name the base itself", left, right)
}

// describe returns, by hash, the commits that rev-list finds for the lines of input.
func (r *Repository) describe(ctx context.Context, input string, options ...string) (map[string]Revision, error) {
	args := append([]string{"rev-list", "--encoding=UTF-8", "--format=%h%x00%H%x00%ct%x00%P%x00%s"}, options...)
	out, err := r.feed(ctx, input+"\n", append(args, "--stdin")...)
	found := map[string]Revision{}
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.SplitN(line, "\x00", 5); len(f) == 5 {
			seconds, _ := strconv.ParseInt(f[2], 10, 64)
			found[f[1]] = Revision{Name: f[0], Commit: f[1], Time: time.Unix(seconds, 0).UTC(), Parents: strings.Fields(f[3]), Subject: f[4]}
		}
	}
	return found, err
}
