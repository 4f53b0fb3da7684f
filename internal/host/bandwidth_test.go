package host

import "testing"

func TestTheBandwidthBufferOutgrowsTheCacheAndIsQuickToFill(t *testing.T) {
	for name, c := range map[string]struct {
		cacheMiB, wantMiB int64
		threads           int
	}{
		"an unknown cache":           {cacheMiB: 0, threads: 4, wantMiB: 128},
		"a desktop":                  {cacheMiB: 32, threads: 8, wantMiB: 256},
		"four cores of a server":     {cacheMiB: 260, threads: 4, wantMiB: 1024},
		"one core of a server":       {cacheMiB: 260, threads: 1, wantMiB: 520},
		"a whole server, at a limit": {cacheMiB: 320, threads: 64, wantMiB: 2048},
	} {
		if got := bufferBytes(c.cacheMiB<<20, c.threads) >> 20; got != c.wantMiB {
			t.Errorf("%s: %d MiB, want %d", name, got, c.wantMiB)
		}
	}
}
