// Package publish adds scrubbed results to a folder, and builds a static site from that folder.
//
// Each run is one file, named by its content, and nothing else in the folder differs between
// contributors but the site, which git ignores. So branches that each publish merge cleanly.
package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/decodebench/decodebench/internal/redact"
)

// mostWorkers bounds memory, as each holds a whole result.
const mostWorkers = 4

// An Outcome says what was done.
type Outcome struct {
	Files []File
	Runs  int    // that the site has
	Index string // the path of the site's first page
	// Problems are those of files that were left out.
	Problems []error
}

// A File is where a result that was given is published.
type File struct {
	To    string
	IsNew bool
}

// Publish adds results, or folders of them, to dir and builds its site. A file that is unfit is left
// out, and does not keep the others from being published.
func Publish(ctx context.Context, dir string, paths []string) (Outcome, error) {
	f, outcome := folder(dir), Outcome{}
	sources, err := resultsAmong(paths)
	if err != nil {
		return outcome, err
	}
	if err := f.checkOurs(); err != nil {
		return outcome, err
	}
	before, err := f.runs()
	if err != nil {
		return outcome, err
	}
	here, listed := redact.Here(), map[string]listing{}
	added, problems := each(ctx, sources, func(path string) (listing, error) { return f.add(path, here) })
	for _, l := range added {
		_, isOld := slices.BinarySearch(before, l.Name)
		outcome.Files = append(outcome.Files, File{f.run(l.Name), !isOld && listed[l.Name].Name == ""})
		listed[l.Name] = l
	}
	others, damaged := each(ctx, slices.DeleteFunc(before, func(name string) bool { return listed[name].Name != "" }), f.list)
	for _, l := range others {
		listed[l.Name] = l
	}
	outcome.Problems, outcome.Runs, outcome.Index = append(problems, damaged...), len(listed), f.path(indexFile)
	switch _, noSite := os.Stat(outcome.Index); {
	case ctx.Err() != nil:
		return outcome, ctx.Err()
	case len(listed) > 0 || noSite == nil:
		return outcome, f.writeSite(listed)
	case len(outcome.Problems) == 0:
		return outcome, fmt.Errorf("%s has no runs yet; give publish a result file, such as those that sweep saves under .decodebench/runs/", dir)
	}
	return outcome, nil
}

// resultsAmong returns the paths, with each folder's .jsonl files in its place.
func resultsAmong(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the folder: %w", err)
		}
		count := len(files)
		for _, entry := range entries {
			if !entry.IsDir() && strings.EqualFold(filepath.Ext(entry.Name()), runEnding) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		if len(files) == count {
			return nil, errors.New(path + " has no .jsonl file; give result files, or the folder that holds them")
		}
	}
	return files, nil
}

// each does some work on several cores, and returns the outcomes in order.
func each(ctx context.Context, items []string, work func(string) (listing, error)) ([]listing, []error) {
	listings, errs := make([]listing, len(items)), make([]error, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(mostWorkers, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(items) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				listings[i], errs[i] = work(items[i])
			}
		})
	}
	workers.Wait()
	return slices.DeleteFunc(listings, func(l listing) bool { return l.Name == "" }), slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}
