package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

const reportEvery = 100 * time.Millisecond

// A transfer is a partial file and the hash of the bytes in it so far.
type transfer struct {
	file
	out      *os.File
	done     int64
	sum      hash.Hash
	observe  func(Progress)
	reported time.Time
}

// download completes the file at path, and checks it. After an error, path keeps what is worth
// resuming.
func (p puller) download(ctx context.Context, f file, path string) error {
	out, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return cacheError(err)
	}
	t := &transfer{file: f, out: out, sum: f.hasher(), observe: p.observe}
	if err = t.resume(ctx); err == nil {
		furthest := t.done
		err = p.retry(ctx, func() (advanced bool, err error) {
			err = p.attempt(ctx, t)
			advanced, furthest = t.done > furthest, max(furthest, t.done)
			return advanced, err
		})
	}
	if err == nil {
		err = cacheError(out.Sync()) // or a power cut could leave a bad file under a good name
	}
	if err = cmp.Or(err, cacheError(out.Close())); err != nil && t.done == 0 {
		_ = os.Remove(path)
	}
	return err
}

// attempt asks for the rest of the file. It starts at the hub each time, as signed links expire.
func (p puller) attempt(ctx context.Context, t *transfer) error {
	if t.done >= t.size {
		return t.verify(true)
	}
	resp, err := p.get(ctx, p.route(p.repo, "resolve", t.revision, t.name), t.done)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode != http.StatusOK:
		if !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.done)) {
			return cmp.Or(t.restart(), p.badAnswer("the wrong range of "+t.name))
		}
	case resp.ContentLength >= 0 && resp.ContentLength != t.size:
		return p.badAnswer(fmt.Sprintf("%d bytes for %s, whose size should be %d", resp.ContentLength, t.name, t.size))
	default: // the whole file, even if only a range was asked for
		if err := t.restart(); err != nil {
			return err
		}
	}
	resumed := t.done > 0
	t.report()
	if _, err := io.Copy(t, io.LimitReader(resp.Body, t.size-t.done+1)); err != nil { // one more shows an excess
		return err
	}
	if t.done < t.size {
		return networkError(resp.Request.URL.Host, errors.New("the file ended early"))
	}
	return t.verify(resumed)
}

// resume takes in the bytes that an earlier run left.
func (t *transfer) resume(ctx context.Context) (err error) {
	if t.done, err = t.out.Seek(0, io.SeekEnd); err == nil && t.done > 0 {
		t.report()
		err = readInto(ctx, t.sum, t.out.Name())
	}
	return cacheError(err)
}

func (t *transfer) restart() error {
	if t.done == 0 {
		return nil
	}
	t.done, t.sum = 0, t.hasher()
	return cacheError(t.out.Truncate(0))
}

func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.out.WriteAt(p, t.done)
	t.sum.Write(p[:n])
	if t.done += int64(n); t.done == t.size || time.Since(t.reported) >= reportEvery {
		t.report()
	}
	return n, cacheError(err)
}

func (t *transfer) report() {
	t.reported = time.Now()
	t.observe(Progress{File: t.name, Done: min(t.done, t.size), Total: t.size})
}

// verify discards a file that is wrong. If it was resumed, the fault may lie in the earlier bytes,
// so it deserves another attempt.
func (t *transfer) verify(resumed bool) error {
	if t.done == t.size && t.matches(t.sum) {
		return nil
	}
	err := fmt.Errorf("%s does not have the hash and size that the hub lists, and was discarded; try again, and check any proxy or mirror", t.name)
	if resumed {
		err = transient{err}
	}
	return cmp.Or(t.restart(), err)
}
