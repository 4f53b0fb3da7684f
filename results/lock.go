package results

import (
	"fmt"
	"runtime"

	"github.com/gofrs/flock"
)

// lock keeps two runs from appending to one file. It does nothing on a file system without locks,
// or on Windows, where a lock would shut out readers too.
func lock(path string) (*flock.Flock, error) {
	held := flock.New(path)
	if runtime.GOOS == "windows" {
		return held, nil
	}
	if free, err := held.TryLock(); err == nil && !free {
		return nil, fmt.Errorf("another decodebench is writing %s; wait for it to end", path)
	}
	return held, nil
}
