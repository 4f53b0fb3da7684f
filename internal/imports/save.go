package imports

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/prepare"
	"github.com/decodebench/decodebench/internal/version"
	"github.com/decodebench/decodebench/results"
)

// A Saved is a result, and where it is.
type Saved struct {
	*results.File
	Path    string
	Already bool // an earlier import had saved it
}

// Save writes a result for each header. out is a file for a single one, a folder, or empty for the
// folder of runs. Names in a folder come from the content, so importing twice adds nothing.
func Save(headers []results.Header, out string) (all []Saved, _ error) {
	info, err := os.Stat(host.ExpandHome(out))
	isFolder := out == "" || os.IsPathSeparator(out[len(out)-1]) || err == nil && info.IsDir()
	if out = host.ExpandHome(out); out == "" {
		out = prepare.RunsFolder
	}
	if !isFolder && len(headers) > 1 {
		return nil, fmt.Errorf("there are %d results, one for each file, tool, build and machine; give --out a folder, such as imported/", len(headers))
	}
	for _, h := range headers {
		path := out
		if isFolder {
			sum := sha256.Sum256(content(h))
			path = filepath.Join(out, fmt.Sprintf("%s%s-%x.jsonl", prepare.ImportedPrefix, strings.ReplaceAll(h.Import.Source, " ", "-"), sum[:6]))
		}
		saved, err := save(h, path)
		if err != nil {
			return all, err
		}
		all = append(all, saved)
	}
	return all, nil
}

// content is what a header says, apart from which decodebench wrote it.
func content(h results.Header) []byte {
	h.Format, h.Version, h.Stamp.Tool = "", 0, results.Tool{}
	data, _ := json.Marshal(h) // its numbers are finite
	return data
}

func save(h results.Header, path string) (Saved, error) {
	if _, err := os.Lstat(path); err == nil {
		if earlier, err := results.Open(path); err == nil && bytes.Equal(content(earlier.Header), content(h)) {
			return Saved{earlier, path, true}, nil
		}
		return Saved{}, fmt.Errorf("%s already exists; choose another --out", path)
	}
	build := version.Current()
	h.Stamp.Tool = results.Tool{Version: build.Version, Commit: build.Commit, Modified: build.Modified, Go: runtime.Version()}
	log, err := results.Create(path, h)
	if err != nil {
		return Saved{}, err
	}
	if err := errors.Join(log.AddEnd(results.End{Reason: results.EndedImported}), log.Close()); err != nil {
		return Saved{}, errors.Join(err, os.Remove(path)) // the input has it all
	}
	return Saved{log.File, path, false}, nil
}
