package check_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

// The faults exist only in a build whose sources are patched as below. FAULT chooses one at run time,
// and INEXACT has the engine judged as others are, with a tolerance.
var patches = []struct{ file, old, new string }{
	{"internal/kvcache/cache.go", "func (w *Writer) Store(c *Cache, position int, keys, values []float32) {", `func (w *Writer) Store(c *Cache, position int, keys, values []float32) {
	if fault == "seventh-layer" && ordinal(c) >= 6 {
		return
	} else if fault == "4096-positions" {
		position %= 4096
	}`},
	{"native.go", "Exact: true", "Exact: !inexact"},
	{"generate.go", "	if result.Profile = ", `	if fault == "limit-tail" && !choose.ended {
		s.unfed = nil
	}
	if result.Profile = `},
	{"save.go", "	return engine.State{Tokens: len(s.resident), Bytes: file.Bytes}", `	if n := len(s.checkpoints); fault == "checkpoint" && n > 0 {
		s.checkpoints[n-1] = s.checkpoints[n-1].OneShort()
	}
	return engine.State{Tokens: len(s.resident), Bytes: file.Bytes}`},
	{"pin.go", "	s.resident, s.unfed, s.replyStart =", `	if fault == "prefix-reset" {
		s.sequence.Restore(s.pinned.Zeroed())
	}
	s.resident, s.unfed, s.replyStart =`},
	{"generate.go", "	s.sequence.Keep(len(made))\n", `	for _, rejected := range window[min(len(window), len(made)):] {
		if fault == "grammar" && choose.matcher != nil && !choose.ended {
			_ = choose.matcher.Accept(rejected)
			choose.ended = choose.matcher.Done()
		}
	}
	s.sequence.Keep(len(made))
`},
	{"generate.go", "		made = append(made, token)\n", `		if fault == "speculation" && row+1 < len(window) {
			token = window[row+1]
		}
		made = append(made, token)
`},
	{"generate.go", "	choose, err := s.newSampler(", `	if fault == "repeatable" {
		request.Seed = uint32(time.Now().UnixNano())
	}
	choose, err := s.newSampler(`},
	{"save.go", "	s.resident, s.unfed = append(s.resident[:0], file.Tokens...), nil\n", `	if fault == "draft-state" {
		s.sequence.ForgetDraftKV()
	}
	s.resident, s.unfed = append(s.resident[:0], file.Tokens...), nil
`},
}

var additions = map[string]string{
	"fault.go": `package native
import "os"
var fault, inexact = os.Getenv("FAULT"), os.Getenv("INEXACT") != ""
`,
	"internal/kvcache/fault.go": `package kvcache
import ("os"; "sync")
var (fault = os.Getenv("FAULT"); mutex sync.Mutex; ordinals = map[*Cache]int{})
func ordinal(c *Cache) int {
	mutex.Lock()
	defer mutex.Unlock()
	if _, ok := ordinals[c]; !ok {
		ordinals[c] = len(ordinals)
	}
	return ordinals[c]
}
`,
	"internal/model/fault.go": `package model
func (s Snapshot) OneShort() Snapshot { s.length--; return s }
func (s Snapshot) Zeroed() Snapshot { return Snapshot{length: s.length} }
func (s *Sequence) ForgetDraftKV() {
	c := s.caches[len(s.caches)-1]
	for position := 0; s.mtp != nil && position < s.length; position++ {
		c.Import(position, make([]byte, c.RowBytes()))
	}
}
`,
}

// buildWithFaults returns a decodebench whose engine can have each fault.
func buildWithFaults(t *testing.T) string {
	t.Helper()
	native, err := filepath.Abs("../../engine/native")
	testkit.Must(t, err)
	sources := map[string]string{}
	for _, p := range patches {
		if sources[p.file] == "" {
			source, err := os.ReadFile(filepath.Join(native, p.file))
			testkit.Must(t, err)
			sources[p.file] = string(source)
		}
		if strings.Count(sources[p.file], p.old) != 1 {
			t.Fatalf("%s no longer has one %q; plant that fault anew", p.file, p.old)
		}
		sources[p.file] = strings.Replace(sources[p.file], p.old, p.new, 1)
	}
	replaced := map[string]string{}
	for _, files := range []map[string]string{sources, additions} {
		for name, source := range files {
			replaced[filepath.Join(native, name)] = testkit.File(t, "source.go", source)
		}
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replaced})
	testkit.Must(t, err)
	program := filepath.Join(t.TempDir(), "decodebench.exe")
	if output, err := exec.Command("go", "build", "-overlay", testkit.File(t, "overlay.json", string(overlay)), "-o", program, "../..").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}
