package host

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// HideHome writes the user's home folder as ~ wherever text names it.
func HideHome(text string) string {
	home, err := os.UserHomeDir()
	if home = filepath.Clean(home); err != nil || filepath.Dir(home) == home {
		return text
	}
	wholePath := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(home) + `($|[^\w.-])`)
	return wholePath.ReplaceAllString(text, "${1}~${2}")
}

// ExpandHome reads a leading ~ as a shell does, for paths that no shell has seen.
func ExpandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path
	}
	return filepath.Join(home, path[1:])
}
