package hub

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/decodebench/decodebench/internal/host"
)

// settings hold all that a pull takes from outside.
type settings struct {
	endpoint      *url.URL // without credentials
	authorization string   // the header's value, or empty
	cacheRoot     string   // absolute
	offline       bool

	stall   time.Duration // the longest wait for the next byte
	backoff time.Duration // the pause before the first retry
	symlink func(target, link string) error
}

// readSettings reads huggingface_hub's variables, with its precedence and defaults.
func readSettings() (settings, error) {
	s := settings{offline: isSet("HF_HUB_OFFLINE"), stall: 30 * time.Second, backoff: time.Second, symlink: os.Symlink}
	if seconds, err := strconv.ParseInt(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		s.stall = time.Duration(seconds) * time.Second
	}
	if isSet("HF_HUB_DISABLE_SYMLINKS") {
		s.symlink = func(string, string) error { return errors.ErrUnsupported }
	}

	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	root := host.ExpandHome(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub")))
	var err error
	if s.cacheRoot, err = filepath.Abs(root); err != nil || strings.HasPrefix(root, "~") {
		return s, fmt.Errorf("cannot tell where the model cache %q is; set HF_HOME to a folder's full path", root)
	}

	if s.endpoint, err = readEndpoint(); err != nil {
		return s, err
	}
	if user := s.endpoint.User; user != nil { // there is one header, and a mirror's own login comes first
		password, _ := user.Password()
		s.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
		s.endpoint.User = nil
		return s, nil
	}
	token := readToken(home)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return s, errors.New("the Hugging Face token has a space or another stray character in it; correct HF_TOKEN or the token file")
	}
	if token != "" {
		s.authorization = "Bearer " + token
	}
	return s, nil
}

// readEndpoint never repeats a bad value, because no one can tell which part of it is a password.
func readEndpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv("HF_ENDPOINT")), "https://huggingface.co"))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" ||
		u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, errors.New("HF_ENDPOINT is not a plain http or https URL; write it like https://huggingface.co, or unset it")
	}
	return u, nil
}

func readToken(home string) string {
	if token := strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))); token != "" {
		return token
	}
	// Public models need no token, so an unreadable file is no error.
	saved, _ := os.ReadFile(host.ExpandHome(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(home, "token"))))
	return strings.TrimSpace(string(saved))
}

func isSet(variable string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv(variable)))
}
