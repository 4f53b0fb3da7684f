package hub

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSettings(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	writeFile(t, filepath.Join(home, ".cache/huggingface/token"), []byte("saved\r\n"))
	writeFile(t, filepath.Join(home, "h/token"), []byte("other"))
	for _, c := range []struct {
		env, root, authorization string
		offline                  bool
	}{
		{"", ".cache/huggingface/hub", "Bearer saved", false},
		{"XDG_CACHE_HOME=~/x HF_HUB_OFFLINE=0", "x/huggingface/hub", "", false},
		{"XDG_CACHE_HOME=~/x HF_HOME=~/h HF_HUB_OFFLINE=True", "h/hub", "Bearer other", true},
		{"HF_HOME=~/h HF_HUB_CACHE=~/c HF_TOKEN=given HF_HUB_OFFLINE=1", "c", "Bearer given", true},
		{"HUGGINGFACE_HUB_CACHE=~/old HF_TOKEN_PATH=~/h/token", "old", "Bearer other", false},
		{"HF_HOME=~/h HF_ENDPOINT=https://a:b@hub.invalid/", "h/hub", "Basic YTpi", false},
	} {
		setEnv(t, strings.Fields(c.env)...)
		s, err := readSettings()
		if err != nil || s.cacheRoot != filepath.Join(home, c.root) || s.authorization != c.authorization || s.offline != c.offline {
			t.Errorf("%s: got %+v, %v", c.env, s, err)
		}
	}
}

func TestBadSettingsAreNotRepeated(t *testing.T) {
	for _, pair := range []string{
		"HF_ENDPOINT=me:SECRET@hub.invalid", "HF_ENDPOINT=https://me:SECRET/@hub.invalid", "HF_ENDPOINT=https://me:1/SECRET@hub.invalid",
		"HF_ENDPOINT=https://hub.invalid?key=SECRET", "HF_TOKEN=SECRET\nmore",
	} {
		setEnv(t, "HF_HOME="+t.TempDir(), pair)
		_, err := readSettings()
		checkError(t, err, pair[:strings.Index(pair, "=")])
	}
}
