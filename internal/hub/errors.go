package hub

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// A transient error may go away on another attempt.
type transient struct{ error }

// oneLine keeps a name that the server chose from breaking the line or steering the terminal.
type oneLine struct{ error }

func (e oneLine) Unwrap() error { return e.error }

func (e oneLine) Error() string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, e.error.Error())
}

var quoted = regexp.MustCompile(` ?"(?:\\.|[^"\\])*"`)

// networkError names a host and never a URL, whose query may be signed. It also drops what
// net/http quotes from a bad response, such as a Location header.
func networkError(host string, cause error) error {
	if failed, ok := errors.AsType[*url.Error](cause); ok {
		cause = failed.Err
		if u, err := url.Parse(failed.URL); err == nil && u.Host != "" {
			host = u.Host
		}
	}
	return transient{fmt.Errorf("the connection to %s failed (%s); check the network, HTTPS_PROXY and HF_ENDPOINT, then try again",
		host, quoted.ReplaceAllString(cause.Error(), ""))}
}

// statusError explains a refusal without the server's own words, which may repeat the request.
func (c *client) statusError(resp *http.Response) error {
	status, code := resp.StatusCode, resp.Header.Get("X-Error-Code")
	answered := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", resp.Request.URL.Host, status, http.StatusText(status)))
	switch {
	case status == http.StatusTooManyRequests:
		return transient{fmt.Errorf("%s; wait a few minutes, or set HF_TOKEN for a higher limit", answered)}
	case status >= 500 || status == http.StatusRequestTimeout:
		return transient{fmt.Errorf("%s; try again later", answered)}
	case !sameOrigin(resp.Request.URL, c.endpoint): // a signed link may have expired; a retry gets a new one
		return transient{fmt.Errorf("%s after a redirect from %s, and only HF_ENDPOINT's own host gets the token; check HF_ENDPOINT and any proxy",
			answered, c.endpoint.Host)}
	case code == "GatedRepo":
		return c.gatedError()
	case status == http.StatusUnauthorized && c.authorization == "": // the hub hides which repositories exist
		return fmt.Errorf("%s, so the repository is private or does not exist; check its name, or set HF_TOKEN", answered)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s; check the repository's name, and that the login (HF_TOKEN, the token file or HF_ENDPOINT's own) is still valid", answered)
	case status == http.StatusForbidden:
		return fmt.Errorf("%s; set HF_TOKEN to a token that may read the repository, and check that no proxy blocks it", answered)
	case code == "RevisionNotFound" || code == "EntryNotFound":
		return fmt.Errorf("%s, so the main branch or the file is gone; check the repository's page", answered)
	case status == http.StatusNotFound:
		return fmt.Errorf("%s; check the repository's name, and if it is private set HF_TOKEN to a token that may read it", answered)
	}
	return fmt.Errorf("%s; check HF_ENDPOINT and the repository's page", answered)
}

func (c *client) gatedError() error {
	return fmt.Errorf("the repository is gated; accept its terms at https://huggingface.co/%s and set HF_TOKEN to a token of that account", c.repo)
}

// badAnswer is for a response that the hub would not give, such as a network's login page.
func (c *client) badAnswer(what string) error {
	return transient{fmt.Errorf("%s sent %s; check HF_ENDPOINT and any proxy", c.endpoint.Host, what)}
}

// cacheError explains a failure of the disk; cause says whether it is full or forbidden.
func cacheError(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the model cache: %w; free some space, or set HF_HUB_CACHE to a writable folder with room", cause)
}
