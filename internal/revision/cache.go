package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/host"

	"github.com/gofrs/flock"
)

const (
	keptBuilds = 24
	lockPoll   = 50 * time.Millisecond
)

func buildsFolder() string { return filepath.Join(host.CacheFolder(), "builds") }

func cacheError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep a build in the cache: %w; set %s to a folder that is writable, has room and supports file locks", err, host.CacheVariable)
}

// A slot is the folder of one build in the cache.
type slot string

func (s slot) tree() string      { return filepath.Join(string(s), "tree") }
func (s slot) log() string       { return filepath.Join(string(s), "build.log") }
func (s slot) marker() string    { return filepath.Join(string(s), "finished") }
func (s slot) buildLock() string { return filepath.Join(string(s), "build.lock") }

// useLock is shared by all who hold the slot, and taken alone to remove it. Its time is that of the last use.
func (s slot) useLock() string { return string(s) + ".lock" }

func (s slot) finished() bool {
	_, err := os.Stat(s.marker())
	return err == nil && isCheckout(s.tree())
}

func newLock(path string) *flock.Flock {
	return flock.New(path, flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR))
}

// current reports whether a lock's file is still the one at its path, which eviction removes.
func current(lock *flock.Flock) bool {
	held, err := lock.Stat()
	named, _ := os.Stat(lock.Path())
	return err == nil && os.SameFile(held, named)
}

// hold makes the slot's folder, and keeps it from eviction until the lock is closed.
func (s slot) hold(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(string(s)), 0o777); err != nil {
		return nil, cacheError(err)
	}
	for {
		lock := newLock(s.useLock())
		if _, err := lock.TryRLockContext(ctx, lockPoll); err != nil {
			return nil, cmp.Or(context.Cause(ctx), cacheError(err))
		}
		if !current(lock) {
			_ = lock.Close()
			continue
		}
		now := time.Now()
		_ = os.Chtimes(s.useLock(), now, now) // at worst it is evicted early
		if err := os.MkdirAll(string(s), 0o777); err != nil {
			return nil, errors.Join(cacheError(err), lock.Close())
		}
		return lock, nil
	}
}

// claim waits until nobody else is building in the slot, and keeps them out until the lock is closed.
func (s slot) claim(ctx context.Context, waiting func()) (*flock.Flock, error) {
	lock := newLock(s.buildLock())
	free, err := lock.TryLock()
	if err == nil && !free {
		waiting()
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), cacheError(err))
	}
	return lock, nil
}

// clear removes the build. The marker goes first, so that what an interruption leaves is not finished.
func (s slot) clear() error {
	if err := os.RemoveAll(s.marker()); err != nil {
		return err
	}
	if os.RemoveAll(s.tree()) == nil {
		return nil
	}
	// Some tools, such as Go with its modules, leave folders read-only.
	_ = filepath.WalkDir(s.tree(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(s.tree())
}

var useLockName = regexp.MustCompile(`^[0-9a-f]{7}-[0-9a-f]{16}\.lock$`)

// evict removes the builds in dir beyond the most recently used, except any that are held. What
// cannot be removed now is left for the next time.
func evict(dir string) {
	entries, _ := os.ReadDir(dir)
	var locks []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && useLockName.MatchString(entry.Name()) {
			locks = append(locks, info)
		}
	}
	slices.SortFunc(locks, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range locks[min(len(locks), keptBuilds):] {
		s := slot(filepath.Join(dir, strings.TrimSuffix(info.Name(), ".lock")))
		lock := newLock(s.useLock())
		free, _ := lock.TryLock()
		removed := free && current(lock) && s.clear() == nil && os.RemoveAll(string(s)) == nil
		stuck := removed && os.Remove(s.useLock()) != nil
		if _ = lock.Close(); stuck && runtime.GOOS == "windows" {
			_ = os.Remove(s.useLock()) // Windows removes only a file that nobody has open
		}
	}
}
