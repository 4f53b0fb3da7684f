package host

import (
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// noLimit is below the huge number with which version 1 says that memory is not limited.
const noLimit = 1 << 60

// A cgroup is the control groups that hold a process, of version 1 or 2, and all above them. The
// tightest limit among them applies. Outside Linux it is empty.
type cgroup []fs.FS

func ownCgroup() cgroup { return readCgroup(os.DirFS("/")) }

func readCgroup(root fs.FS) (groups cgroup) {
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		// A container sees its own group at the root, whatever path the membership gives.
		for dir := path.Clean("/" + fields[2]); ; dir = path.Dir(dir) {
			if group, err := fs.Sub(root, path.Join("sys/fs/cgroup", fields[1], dir)); err == nil {
				groups = append(groups, group)
			}
			if dir == "/" {
				break
			}
		}
	}
	return groups
}

// numbers returns the leading integers of the named files, in order. "max" has none.
func numbers(group fs.FS, names ...string) (found []int64) {
	for _, name := range names {
		data, _ := fs.ReadFile(group, name)
		for field := range strings.FieldsSeq(string(data)) {
			n, err := strconv.ParseInt(field, 10, 64)
			if err != nil {
				break
			}
			found = append(found, n)
		}
	}
	return found
}

// cpus returns the CPU quota in cores, or nil if there is none.
func (c cgroup) cpus() (least *float64) {
	for _, group := range c {
		if n := numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"); len(n) == 2 && n[0] > 0 && n[1] > 0 {
			if cores := float64(n[0]) / float64(n[1]); least == nil || cores < *least {
				least = &cores
			}
		}
	}
	return least
}

func memoryLimitOf(group fs.FS) (int64, bool) {
	n := numbers(group, "memory.max", "memory.limit_in_bytes")
	if len(n) != 1 || n[0] >= noLimit {
		return 0, false
	}
	return n[0], true
}

// memoryLimit returns the limit in bytes, or nil if there is none.
func (c cgroup) memoryLimit() (least *int64) {
	for _, group := range c {
		if limit, ok := memoryLimitOf(group); ok && (least == nil || limit < *least) {
			least = &limit
		}
	}
	return least
}

// memoryLeft returns the room under the limit. Cached files count as room, since they give way.
func (c cgroup) memoryLeft() int64 {
	left := int64(math.MaxInt64)
	for _, group := range c {
		limit, ok := memoryLimitOf(group)
		if !ok {
			continue
		}
		stat, _ := fs.ReadFile(group, "memory.stat")
		fields := strings.Fields(string(stat))
		for _, key := range []string{"anon", "total_rss"} {
			if i := slices.Index(fields, key); i >= 0 && i+1 < len(fields) {
				used, _ := strconv.ParseInt(fields[i+1], 10, 64)
				limit -= used
			}
		}
		left = min(left, limit)
	}
	return left
}
