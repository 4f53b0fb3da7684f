// Package testkit is what tests share: files, seeded properties, and the real engines that they run against.
package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// File writes a file in a folder of its own, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// A Failer is a test, or one case of a property test.
type Failer interface {
	Helper()
	Fatal(args ...any)
}

// Must ends the test on an error.
func Must(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
