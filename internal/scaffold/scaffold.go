// Package scaffold writes the files with which a project starts to gate its pull requests.
package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/decodebench/decodebench/internal/redact"
)

var (
	//go:embed config.yaml
	config string
	//go:embed workflow.yml
	workflow string
)

// Keys are the settings that the config has a line for.
var Keys = []string{"build", "engine", "model", "backend", "context", "draft", "budget", "threshold", "inconclusive"}

// Write makes the config and the workflow in a folder, with settings in place of the examples. It
// leaves a file that is already there, and tells of each.
func Write(folder string, settings map[string][]string, tell func(string)) error {
	text := config
	for key, values := range settings {
		if joined := strings.Join(values, " "); redact.Credentials(joined) != joined {
			return fmt.Errorf("--%s has a credential, and the config is meant to be committed; set it in the environment instead", key)
		}
		line, err := yaml.Marshal(map[string]any{key: oneOrAll(values)})
		if err != nil {
			return err
		}
		text = regexp.MustCompile(`(?m)^`+key+`: .*\n`).ReplaceAllLiteralString(text, string(line))
	}
	written := 0
	for _, file := range [][2]string{{"decodebench.yaml", text}, {".github/workflows/decodebench.yml", workflow}} {
		path := filepath.Join(folder, file[0])
		switch err := create(path, file[1]); {
		case errors.Is(err, fs.ErrExist):
			tell(path + " already exists, and is left as it is.")
		case err != nil:
			return fmt.Errorf("cannot write %s: %w", path, err)
		default:
			tell("Wrote " + path)
			written++
		}
	}
	if written == 0 {
		return errors.New("both files already exist; edit them, or remove them to start again")
	}
	return nil
}

func oneOrAll(values []string) any {
	if len(values) == 1 {
		return values[0]
	}
	return values
}

func create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
