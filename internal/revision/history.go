package revision

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Between returns the revisions after good up to bad, oldest first, each a parent of the next. The
// line follows first parents wherever they still lead to good. Only bad may have uncommitted changes.
func (r *Repository) Between(ctx context.Context, good, bad Revision) ([]Revision, error) {
	switch {
	case good.Modified:
		return nil, errors.New("nothing descends from uncommitted changes; give a commit as the good revision, and the older one first")
	case good.Commit == bad.Commit && !bad.Modified:
		return nil, fmt.Errorf("%s and %s are the same commit; give an older one as the good revision", good.Name, bad.Name)
	}
	descendants, err := r.describe(ctx, good.Commit+".."+bad.Commit, "--ancestry-path")
	if err != nil {
		return nil, err
	}
	for line := []Revision{bad}; ; {
		parents := line[len(line)-1].Parents
		next := slices.IndexFunc(parents, func(p string) bool { return p == good.Commit || descendants[p].Commit != "" })
		if next < 0 {
			return nil, r.notAncestor(ctx, good, bad)
		}
		if parents[next] == good.Commit {
			slices.Reverse(line)
			return line, nil
		}
		line = append(line, descendants[parents[next]])
	}
}

func (r *Repository) notAncestor(ctx context.Context, good, bad Revision) error {
	base, err := r.ask(ctx, "merge-base", good.Commit, bad.Commit)
	problem := fmt.Sprintf("%s is not an ancestor of %s", good.label(), bad.label())
	switch {
	case err != nil:
		return err
	case base == bad.Commit:
		return fmt.Errorf("%s, but comes after it; swap them, as the good revision goes first", problem)
	case r.shallow:
		return fmt.Errorf("%s as far as can be seen, but %s", problem, deepen)
	case base == "":
		return fmt.Errorf("%s, and they have no history in common; give a good revision that the bad one descends from", problem)
	}
	return fmt.Errorf("%s; try their merge base, %.12s, as the good revision", problem, base)
}

// Order returns those of the commits that the repository has: ancestors first, and otherwise by
// time. Each is a full or abbreviated hash, which becomes its Name. A name given twice is returned once.
func (r *Repository) Order(ctx context.Context, commits []string) (known []Revision, err error) {
	names := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(commits))), func(name string) bool {
		return !hashPattern.MatchString(name)
	})
	if len(names) == 0 {
		return nil, nil
	}
	out, err := r.feed(ctx, strings.Join(names, "^{commit}\n")+"^{commit}\n", "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	namesOf := map[string][]string{}
	for i, answer := range strings.Split(out, "\n") {
		if hashPattern.MatchString(answer) {
			namesOf[answer] = append(namesOf[answer], names[i])
		}
	}
	if len(namesOf) == 0 {
		return nil, nil
	}
	input := strings.Join(slices.Sorted(maps.Keys(namesOf)), "\n")
	found, err := r.describe(ctx, input, "--no-walk")
	if err != nil {
		return nil, err
	}
	// Clocks can be wrong, so the order takes a walk through the commits in between.
	walk, err := r.feed(ctx, input+"\n", "rev-list", "--date-order", "--reverse", "--stdin")
	for commit := range strings.FieldsSeq(walk) {
		for _, name := range namesOf[commit] {
			rev := found[commit]
			rev.Name = name
			known = append(known, rev)
		}
	}
	return known, err
}
