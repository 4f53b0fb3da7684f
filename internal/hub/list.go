package hub

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

var nextPattern = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next\b`)

const (
	maxPages     = 1000
	maxPageBytes = 32 << 20
)

// list returns the files at the head of the main branch. Only their revision has been checked.
func (c *client) list(ctx context.Context) ([]file, error) {
	var head struct{ SHA string }
	if _, err := c.getJSON(ctx, c.route("api/models", c.repo, "revision/main"), &head); err != nil {
		return nil, err
	}
	if !hashPattern.MatchString(head.SHA) {
		return nil, c.badAnswer("a revision that is not a commit hash")
	}
	var files []file
	page := c.route("api/models", c.repo, "tree", head.SHA)
	page.RawQuery = "recursive=true&expand=false"
	for range maxPages {
		var entries []struct {
			Type, Path, OID string
			Size            int64
			LFS             *struct{ OID string }
		}
		header, err := c.getJSON(ctx, page, &entries)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			f := file{revision: head.SHA, name: e.Path, size: e.Size, hash: e.OID}
			if e.LFS != nil {
				f.hash, f.lfs = e.LFS.OID, true
			}
			if e.Type == "file" {
				files = append(files, f)
			}
		}
		link := nextPattern.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
		if link == nil {
			return files, nil
		}
		// Only the cursor in the query is taken, since a mirror's links may name the hub behind it.
		next, err := url.Parse(link[1])
		if err != nil || next.RawQuery == page.RawQuery {
			break
		}
		page.RawQuery = next.RawQuery
	}
	return nil, c.badAnswer("a list of files that does not end")
}

func (c *client) getJSON(ctx context.Context, u *url.URL, into any) (http.Header, error) {
	resp, err := c.get(ctx, u, 0)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxPageBytes))
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(body, into) != nil {
		return nil, c.badAnswer("something other than the hub's JSON")
	}
	return resp.Header, nil
}
