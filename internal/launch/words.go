package launch

import (
	"errors"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
)

// splitWords cuts a command line at spaces outside quotes. Nothing is expanded: no shell runs.
func splitWords(line string) ([]string, error) {
	if runtime.GOOS == "windows" { // where a backslash separates folders
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	words, err := shellquote.Split(line)
	if err != nil {
		return nil, errors.New("a quote or an escape is left open; close it")
	}
	return words, nil
}
