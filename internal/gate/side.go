package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/internal/revision"
	"github.com/decodebench/decodebench/results"
)

// A Side is a result file, an engine spec or a git revision.
type Side struct {
	Name     string
	File     *results.File
	Revision *revision.Revision
}

// Identify finds what a name on the command line stands for. A result file comes first, then a kind
// of engine, then a revision.
func (s *Session) Identify(ctx context.Context, name string) (Side, error) {
	side, path := Side{Name: name}, host.ExpandHome(name)
	var fileErr error
	if info, err := os.Stat(path); err == nil && !info.IsDir() || strings.EqualFold(filepath.Ext(name), ".jsonl") && !launch.IsSpec(name) {
		if side.File, fileErr = results.Open(path); fileErr == nil {
			return side, nil
		}
	}
	if launch.IsSpec(name) {
		return side, nil
	}
	rev, err := s.Resolve(ctx, name)
	switch isUnknown := errors.Is(err, revision.ErrUnknown) || errors.Is(err, revision.ErrNoRepository); {
	case isUnknown && fileErr != nil:
		return side, fileErr
	case isUnknown:
		return side, fmt.Errorf("%q is not a result file or an engine such as llamacpp:PATH, and as a git revision: %w", redact.Text(name), err)
	}
	side.Revision = &rev
	return side, err
}

// Repository returns the one that holds the working folder.
func (s *Session) Repository(ctx context.Context) (_ *revision.Repository, err error) {
	if s.repository == nil {
		s.repository, err = revision.Open(ctx, ".")
	}
	return s.repository, err
}

// Resolve finds a git revision.
func (s *Session) Resolve(ctx context.Context, name string) (revision.Revision, error) {
	repository, err := s.Repository(ctx)
	if err != nil {
		return revision.Revision{}, err
	}
	return repository.Resolve(ctx, name)
}

const ownModule = "github.com/decodebench/decodebench"

var ownGoMod = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(ownModule) + `\s*$`)

// buildCommand returns the user's, or the one that builds this project's own engine.
func (s *Session) buildCommand(ctx context.Context, rev revision.Revision) (string, error) {
	builtIn := len(s.Config.Engines) == 1 && strings.EqualFold(s.Config.Engines[0], native.Name)
	if !builtIn {
		return s.Config.Gate.Build, nil
	}
	if goMod, _ := s.repository.ReadFile(ctx, rev, "go.mod"); !ownGoMod.Match(goMod) {
		return "", fmt.Errorf("%s is a git revision, so its engine must be named; add, say, --build ./build.sh --engine llamacpp:build/bin/llama-server", rev.Name)
	}
	if s.Config.Gate.Build != "" {
		return s.Config.Gate.Build, nil
	}
	// Without paths and stamps, worktrees share Go's cache, and equal source gives equal binaries.
	return fmt.Sprintf("go build -trimpath -buildvcs=false -o %s %s", launch.OwnProgram(), ownModule), nil
}

// Ready builds a live side if it is a revision. release lets the cache have the build back.
func (s *Session) Ready(ctx context.Context, side Side, role string) (_ prepare.Side, release func(), _ error) {
	ready := prepare.Side{Side: results.Side{Role: role, Name: redact.Text(side.Name)}}
	if side.Revision == nil {
		ready.Engine = side.Name
		return ready, func() {}, nil
	}
	rev := *side.Revision
	command, err := s.buildCommand(ctx, rev)
	if err != nil {
		return ready, nil, err
	}
	build, err := s.repository.Build(ctx, rev, command, s.Notify.Tell)
	if err != nil {
		return ready, nil, err
	}
	ready.Commit, ready.Subject, ready.Committed, ready.Modified, ready.Build = rev.Commit, rev.Subject, rev.Time.UTC(), rev.Modified, redact.Text(command)
	ready.Tree, ready.Folder = build.Dir, filepath.Join(build.Dir, s.repository.Prefix())
	return ready, func() { _ = build.Close() }, nil // it only unlocks
}
