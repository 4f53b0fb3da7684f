package host

import (
	"fmt"
	"os"
	"path/filepath"
)

// CacheVariable names the folder for downloads and builds.
const CacheVariable = "DECODEBENCH_CACHE"

// CacheFolder returns that folder. Without a home to write to, as in many containers, it is under
// the working folder.
func CacheFolder() string {
	dir := os.Getenv(CacheVariable)
	if dir == "" {
		base, err := os.UserCacheDir()
		if dir = filepath.Join(base, "decodebench"); err != nil || os.MkdirAll(dir, 0o755) != nil {
			dir = filepath.Join(".decodebench", "cache")
		}
	}
	return dir
}

// StateFolder makes a folder for engines' saved states, which the caller removes. It is in the cache,
// since the system's temporary folder may be held in memory.
func StateFolder() (string, error) {
	cache, err := filepath.Abs(CacheFolder())
	if err == nil {
		err = os.MkdirAll(cache, 0o755)
	}
	if err == nil {
		cache, err = os.MkdirTemp(cache, "state-")
	}
	if err != nil {
		return "", fmt.Errorf("there is no folder for saved states: %w; set DECODEBENCH_CACHE to one that can be written", err)
	}
	return cache, nil
}
