package hub

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// fetch puts files of one revision into its snapshot, and then makes that revision the head.
func (p puller) fetch(ctx context.Context, files []file) error {
	for _, f := range files {
		if err := p.check(f); err != nil {
			return err
		}
	}
	for _, f := range files {
		if err := p.fetchFile(ctx, f); err != nil {
			return err
		}
	}
	p.cache.setHead(files[0].revision)
	return nil
}

func (p puller) fetchFile(ctx context.Context, f file) error {
	blob, target, partial := p.cache.blob(f), p.cache.snapshot(f), p.cache.partial(f)
	if holds(target, f) {
		return nil
	}
	for _, dir := range []string{filepath.Dir(blob), p.cache.path("snapshots"), filepath.Dir(p.cache.lock(f))} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return cacheError(err)
		}
	}
	lock := flock.New(p.cache.lock(f), flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	defer lock.Close()
	switch err := p.acquire(ctx, lock, f); {
	case errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK):
		// Some cluster file systems have no locks. A download of our own is safe, but cannot resume later.
		partial = p.cache.scratch()
		defer func() { _ = os.Remove(partial) }()
	case err != nil:
		return cacheError(err)
	}

	if holds(target, f) { // the lock's last holder fetched it
		return nil
	}
	if holds(blob, f) {
		return cacheError(p.publish(f, func() error { return p.duplicate(ctx, blob, target) }))
	}
	if older := p.olderCopy(ctx, f); older != "" {
		return cacheError(p.duplicate(ctx, older, target))
	}
	if err := p.download(ctx, f, partial); err != nil {
		return err
	}
	if err := os.Rename(partial, blob); err != nil {
		return cacheError(err)
	}
	return cacheError(p.publish(f, func() error { return os.Rename(blob, target) }))
}

// acquire waits for the lock, and meanwhile reports the progress of its holder.
func (p puller) acquire(ctx context.Context, lock *flock.Flock, f file) error {
	for {
		if locked, err := lock.TryLock(); locked || err != nil {
			return err
		}
		progress := Progress{File: f.name, Total: f.size}
		if info, err := os.Stat(p.cache.partial(f)); err == nil {
			progress.Done = min(info.Size(), f.size)
		}
		p.observe(progress)
		if err := sleep(ctx, reportEvery); err != nil {
			return err
		}
	}
}

// publish links f's name in the snapshot to its blob, or calls withoutLinks, as on most Windows
// machines. The link is relative so that the cache can be moved.
func (p puller) publish(f file, withoutLinks func() error) error {
	target := p.cache.snapshot(f)
	blob, err := filepath.Rel(filepath.Dir(target), p.cache.blob(f))
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(target), 0o777)); err != nil {
		return err
	}
	if !holds(target, f) {
		_ = os.Remove(target) // a broken link or a damaged file, if anything
	}
	if p.symlink(blob, target) == nil || holds(target, f) {
		return nil
	}
	return withoutLinks()
}

// olderCopy finds f in another snapshot. Without links no blob is kept, so every commit, even to
// the README, would otherwise cost the whole download.
func (p puller) olderCopy(ctx context.Context, f file) string {
	for _, revision := range p.cache.revisions() {
		path := p.cache.path("snapshots", revision, f.name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == f.size {
			if sum := f.hasher(); readInto(ctx, sum, path) == nil && f.matches(sum) {
				return path
			}
		}
	}
	return ""
}

// duplicate makes target appear whole with the contents of source, sharing its space if it can.
func (p puller) duplicate(ctx context.Context, source, target string) error {
	source, err := filepath.EvalSymlinks(source)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(target), 0o777)); err != nil {
		return err
	}
	scratch := p.cache.scratch()
	defer func() { _ = os.Remove(scratch) }()
	if os.Link(source, scratch) != nil {
		out, err := os.Create(scratch)
		if err != nil {
			return err
		}
		if err := cmp.Or(readInto(ctx, out, source), out.Sync(), out.Close()); err != nil {
			return err
		}
	}
	return os.Rename(scratch, target)
}

// readInto copies a file to w, unless ctx ends first.
func readInto(ctx context.Context, w io.Writer, path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	for err == nil {
		_, err = io.CopyN(w, in, 16<<20)
		err = cmp.Or(ctx.Err(), err)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
