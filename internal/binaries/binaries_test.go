package binaries

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

func TestLibrariesOfOneNameAreBothHashed(t *testing.T) {
	a, b := testkit.File(t, "libggml.so", "abc"), testkit.File(t, "libggml.so", "other")
	got := Hashes{}.Of([]string{a, b, filepath.Join(t.TempDir(), "gone.so")})
	if len(got) != 2 || got["libggml.so"][:8] != "ba7816bf" || got["libggml.so'"] == got["libggml.so"] {
		t.Errorf("got %v", got)
	}
}

func TestALibraryFromOutsideTheBuildIsFound(t *testing.T) {
	build, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	for _, name := range []string{"libggml.so.0", "libllama.so"} {
		testkit.Must(t, os.WriteFile(filepath.Join(build, name), nil, 0o644))
	}
	loaded := []string{filepath.Join(build, "libllama.so"), "/usr/lib/libggml.so.0.9", "/usr/lib/libc.so.6"}
	if got := Shadowed(loaded, build); !slices.Equal(got, []string{"libggml.so.0.9"}) {
		t.Errorf("got %q", got)
	}
}
