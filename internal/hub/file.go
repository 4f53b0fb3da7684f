package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// A file belongs to one commit of a repository.
type file struct {
	revision string
	name     string // its path in the repository, with slashes
	size     int64
	hash     string // in hex; it is also the name of its blob
	lfs      bool
}

// hashPattern matches SHA-1 and SHA-256, either of which a git repository may use.
var hashPattern = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// hasher returns the function that f.hash comes from: plain SHA-256 for LFS, otherwise git's.
func (f file) hasher() hash.Hash {
	sum := sha256.New()
	if f.lfs {
		return sum
	}
	if len(f.hash) == 2*sha1.Size {
		sum = sha1.New()
	}
	sum.Write(fmt.Appendf(nil, "blob %d\x00", f.size))
	return sum
}

func (f file) matches(sum hash.Hash) bool { return hex.EncodeToString(sum.Sum(nil)) == f.hash }

// check refuses a file whose name or hash would be unsafe in a path.
func (c *client) check(f file) error {
	switch {
	case !isSafe(f.name):
		return c.badAnswer(fmt.Sprintf("the unsafe file name %q", f.name))
	case f.hash != "" && strings.Trim(f.hash, "*") == "": // how the hub lists files that it would refuse
		return c.gatedError()
	case f.size < 0 || !hashPattern.MatchString(f.hash):
		return c.badAnswer("no valid hash and size for " + f.name)
	}
	return nil
}

// isSafe reports whether name stays inside its folder, even where backslashes separate and final
// dots and spaces are dropped.
func isSafe(name string) bool {
	_, err := filepath.Localize(name)
	return err == nil && !strings.Contains(name, `\`) && !strings.ContainsFunc(name, unicode.IsControl) &&
		!strings.Contains(name+"/", "./") && !strings.Contains(name+"/", " /")
}
