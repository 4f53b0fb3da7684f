package hub

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
)

// TestLiveHub downloads a file of under a kilobyte, and then resumes it from halfway.
func TestLiveHub(t *testing.T) {
	if os.Getenv("DECODEBENCH_TEST_HUB") != "1" {
		t.Skip("needs huggingface.co; set DECODEBENCH_TEST_HUB=1 to run it")
	}
	setEnv(t, "HF_HOME="+t.TempDir())
	s, err := readSettings()
	must(t, err)
	var seen []int64
	p := newPuller(s, "HuggingFaceTB/SmolLM2-135M-Instruct", func(p Progress) { seen = append(seen, p.Done) })
	files, err := p.list(t.Context())
	must(t, err)
	files = slices.DeleteFunc(files, func(f file) bool { return f.name != "config.json" })
	if len(files) != 1 {
		t.Fatalf("found %v", files)
	}
	f := files[0]
	must(t, p.fetch(t.Context(), files))
	data, err := os.ReadFile(p.cache.snapshot(f))
	if err != nil || !json.Valid(data) {
		t.Fatalf("got %q, %v", data, err)
	}

	must(t, os.RemoveAll(p.cache.path()))
	writeFile(t, p.cache.partial(f), data[:f.size/2])
	seen = nil
	must(t, p.fetch(t.Context(), files))
	if slices.Min(seen) != f.size/2 || slices.Max(seen) != f.size {
		t.Errorf("progress was %v; want it to run from %d to %d", seen, f.size/2, f.size)
	}
}
