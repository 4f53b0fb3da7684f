package host

import (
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
