package host

import (
	"math"
	"runtime"
	"testing"
	"testing/fstest"
)

func files(pairs ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		all[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1] + "\n")}
	}
	return all
}

func TestContainerLimits(t *testing.T) {
	for name, root := range map[string]fstest.MapFS{
		"version 2, limited above its own group": files("proc/self/cgroup", "0::/job/step",
			"sys/fs/cgroup/job/step/cpu.max", "max 100000", "sys/fs/cgroup/job/step/memory.max", "9000",
			"sys/fs/cgroup/job/cpu.max", "150000 100000", "sys/fs/cgroup/job/memory.max", "1000", "sys/fs/cgroup/job/memory.stat", "anon 300\nfile 600"),
		"version 1, seen from inside": files("proc/self/cgroup", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "150000", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000",
			"sys/fs/cgroup/memory/memory.limit_in_bytes", "1000", "sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 300"),
	} {
		if c := readCgroup(root); c.cpus() == nil || *c.cpus() != 1.5 || *c.memoryLimit() != 1000 || c.memoryLeft() != 700 {
			t.Errorf("%s: %v cores, %v bytes, %d left", name, c.cpus(), c.memoryLimit(), c.memoryLeft())
		}
	}
	free := readCgroup(files("proc/self/cgroup", "4:memory:/\n3:cpu:/", "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712",
		"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1", "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"))
	if free.cpus() != nil || free.memoryLimit() != nil || free.memoryLeft() != math.MaxInt64 {
		t.Error("an unlimited group has limits")
	}
}

func TestHideHomeTakesWholePathsOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are those of Unix")
	}
	t.Setenv("HOME", "/home/al/")
	const text = "stdio:/home/al/bin/e -m '/home/al/m.gguf' /home/alma/x /mnt/home/al/y /home/al"
	if got, want := HideHome(text), "stdio:~/bin/e -m '~/m.gguf' /home/alma/x /mnt/home/al/y ~"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := ExpandHome("~/m.gguf"); got != "/home/al/m.gguf" {
		t.Errorf("got %q", got)
	}
}
