package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/decodebench/decodebench/internal/binaries"
)

var executableMapping = regexp.MustCompile(`(?m)^\S+ ..x. \S+ \S+ \S+ +(/.*)$`)

// LoadedFiles returns the programs and libraries that the process and its descendants have mapped.
// Where the system does not say, it returns the program and the libraries beside it.
func (p *Process) LoadedFiles() (paths []string) {
	for _, pid := range family(p.cmd.Process.Pid) {
		maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
		for _, match := range executableMapping.FindAllSubmatch(maps, -1) {
			paths = append(paths, string(match[1]))
		}
	}
	if len(paths) == 0 {
		paths = []string{p.cmd.Path}
		beside, _ := os.ReadDir(filepath.Dir(p.cmd.Path))
		for _, entry := range beside {
			if binaries.IsLibrary(entry.Name()) {
				paths = append(paths, filepath.Join(filepath.Dir(p.cmd.Path), entry.Name()))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
