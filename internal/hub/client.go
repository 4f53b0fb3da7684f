package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A client makes the requests for one repository.
type client struct {
	settings
	repo string
	http *http.Client
}

func newClient(s settings, repo string) *client {
	c := &client{settings: s, repo: repo}
	var protocols http.Protocols
	protocols.SetHTTP1(true) // with HTTP/2, a retry would share the connection that stalled
	c.http = &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, Protocols: &protocols},
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) >= 10 {
				return errors.New("too many redirects")
			}
			req.Header.Del("Referer") // it may be a signed URL
			c.authorize(req)
			return nil
		},
	}
	return c
}

// authorize gives the credentials to the endpoint alone. Left to itself, net/http would pass them
// on to a subdomain or another port.
func (c *client) authorize(req *http.Request) {
	req.Header.Del("Authorization")
	if c.authorization != "" && sameOrigin(req.URL, c.endpoint) {
		req.Header.Set("Authorization", c.authorization)
	}
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// route returns the URL of a path under the endpoint, escaping what needs it.
func (c *client) route(path ...string) *url.URL {
	u := *c.endpoint
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/")+"/"+strings.Join(path, "/"), ""
	return &u
}

// get requests u from the given offset. The response is a success, or the refusal of that offset.
// Errors in reading its body, which include a stall, are ready to show.
func (c *client) get(ctx context.Context, u *url.URL, offset int64) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	body := &watchedBody{ctx: ctx, cancel: cancel, stall: c.stall, host: u.Host}
	req := (&http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}}).WithContext(ctx)
	req.Header.Set("User-Agent", "decodebench")
	req.Header.Set("Accept-Encoding", "identity") // offsets count the file's own bytes
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	c.authorize(req)

	timer := body.watch()
	resp, err := c.http.Do(req)
	timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, body.failure(err)
	}
	body.ReadCloser, body.host, resp.Body = resp.Body, resp.Request.URL.Host, body
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusPartialContent ||
		resp.StatusCode == http.StatusRequestedRangeNotSatisfiable && offset > 0 {
		return resp, nil
	}
	defer body.Close()
	return nil, c.statusError(resp)
}

// A watchedBody fails when one read waits too long. Time between reads does not count, so a slow
// disk is not taken for a slow network.
type watchedBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  time.Duration
	host   string
}

func (b *watchedBody) watch() *time.Timer {
	return time.AfterFunc(b.stall, func() { b.cancel(fmt.Errorf("nothing arrived for %v", b.stall)) })
}

func (b *watchedBody) failure(err error) error {
	return networkError(b.host, cmp.Or(context.Cause(b.ctx), err))
}

func (b *watchedBody) Read(p []byte) (int, error) {
	defer b.watch().Stop()
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.failure(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

const retries = 3

// retry repeats an attempt after a transient error. One that advanced starts the count again, so
// that a large file gets through a connection that drops now and then.
func (c *client) retry(ctx context.Context, attempt func() (advanced bool, err error)) error {
	for failures := 0; ; failures++ {
		advanced, err := attempt()
		if advanced {
			failures = 0
		}
		if failures == retries || !errors.As(err, new(transient)) {
			return err
		}
		if err := sleep(ctx, c.backoff<<failures); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
