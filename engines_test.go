package main

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/compare"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
	"github.com/decodebench/decodebench/results"
)

func assertAllMeasured(t testing.TB, s results.Summary, cells int) {
	t.Helper()
	if len(s.Cells) != cells {
		t.Fatalf("got %d cells, want %d: %+v", len(s.Cells), cells, s.Cells)
	}
	for _, c := range s.Cells {
		if c.Status != results.OK {
			t.Fatalf("%s at %d, draft %v: %s: %q", c.Engine, c.Context, c.Draft, c.Status, c.Warnings)
		}
	}
}

func denseModel(t testing.TB) string { return testmodel.Write(t, testmodel.Small(shape.Llama), "q8_0") }

func TestRealLlamaServerWithEachDrafter(t *testing.T) {
	testkit.Program(t, "llama-server")
	u := newUser(t)
	s := u.summary(smallSweep("--engine", "llamacpp", "--drafter", "mtp,ngram", "--kv-type", "f16,q8_0", "--tokens", "48", "--runs", "2")...)
	assertAllMeasured(t, s, 12)
	for _, c := range s.Cells {
		if c.Context != c.RequestedContext || *c.PrefillTPS <= 0 || *c.RecurrentBytes == 0 || (c.Draft > 0) != (len(c.AcceptanceByPosition) == 2) ||
			c.Drafter == "mtp" && (*c.TokensPerStep < 1.1 || *c.DraftKVBytes == 0) {
			t.Errorf("cell %+v", c)
		}
	}
	assertContains(t, s.Findings.Fastest[0].Command, "llama-server -m ")

	dense := denseModel(t)
	s = u.summary(smallSweep("--engine", "llamacpp", "--model", dense, "--drafter", "mtp,model:"+dense, "--runs", "1")...)
	if mtp, drafted := s.Cells[2], s.Cells[4]; mtp.Status != results.Unsupported || drafted.Status != results.OK || drafted.Drafter != "model:llama-q8_0.gguf" || *drafted.DraftKVBytes == 0 {
		t.Errorf("cells: %+v", s.Cells)
	}
}

func TestRealLlamaServerKVAllocationMatchesItsLog(t *testing.T) {
	testkit.Program(t, "llama-server")
	log := filepath.Join(t.TempDir(), "server.log")
	s := newUser(t).summary(smallSweep("--engine", "llamacpp:llama-server --log-file '"+log+"'", "--draft", "2", "--allocate", "8k", "--runs", "1")...)
	assertAllMeasured(t, s, 2)
	logged := regexp.MustCompile(`KV buffer size = +([\d.]+) MiB`).FindStringSubmatch(readFile(t, log))
	if mebibytes, _ := strconv.ParseFloat(logged[1], 64); *s.Cells[0].KVAllocatedBytes != 8192*512 || mebibytes != 4 || s.Cells[0].AllocatedContext != 8192 {
		t.Errorf("the log says %s MiB, and the cell %d bytes", logged[1], *s.Cells[0].KVAllocatedBytes)
	}
}

func TestRealLlamaServerArgumentsAreAxesOrSettleASetting(t *testing.T) {
	testkit.Program(t, "llama-server")
	s := newUser(t).summary("sweep", "--context", "128", "--tokens", "16", "--runs", "1", "--param", "fa=on,off",
		"--engine", "llamacpp:-fa {fa} -t 1 -ctk bf16 -ctv bf16 --spec-type draft-mtp --spec-draft-n-max 2 --spec-draft-p-min 0")
	assertAllMeasured(t, s, 2)
	if c := s.Cells[1]; c.Params["fa"] != "off" || c.Threads != 1 || c.KVType != "bf16" || c.Draft != 2 || s.Engines[1].Settings["flash_attention"] != "disabled" {
		t.Errorf("cell %+v of %+v", c, s.Engines)
	}
}

func TestRealOlderLlamaServer(t *testing.T) {
	old, dense := testkit.Provided(t, "DECODEBENCH_TEST_OLD_LLAMA"), denseModel(t)
	s := newUser(t).summary(smallSweep("--engine", "llamacpp:"+old, "--model", dense, "--drafter", "model:"+dense, "--kv-type", "f16,q8_0", "--runs", "1")...)
	assertAllMeasured(t, s, 8)
	if *s.Cells[0].KVAllocatedBytes < *s.Cells[0].KVBytes {
		t.Errorf("cell %+v", s.Cells[0])
	}
}

func TestRealLlamaServerOnVulkan(t *testing.T) {
	testkit.Program(t, "llama-server")
	u := newUser(t)
	u.env = append(u.env, "GGML_VK_VISIBLE_DEVICES=0") // Mesa's device is hidden unless it is named
	o := u.run("sweep", "--backend", "all,cuda", "--context", "64", "--draft", "0,1", "--tokens", "8", "--runs", "1", "--out", "r.jsonl")
	assertContains(t, o.stderr, "uses llama-server from PATH")
	var got []string
	for _, c := range u.summary("report", "r.jsonl").Cells {
		got = append(got, fmt.Sprintf("%s %s %v", c.Backend, c.Status, c.PeakDeviceBytes != nil))
	}
	if got, want := strings.Join(got, ", "), "cpu ok false, cpu ok false, vulkan ok true, vulkan ok true, cuda unsupported false, cuda unsupported false"; got != want {
		t.Errorf("got %s, want %s\n%s", got, want, o.stdout)
	}
	partial := u.summary("sweep", "--engine", "llamacpp:llama-server -ngl 1", "--backend", "vulkan", "--context", "64", "--draft", "0", "--tokens", "4", "--runs", "1")
	assertContains(t, strings.Join(partial.Cells[0].Warnings, "\n"), "Only 1 of 6 layers are on the GPU")
	o = u.run("sweep", "--engine", "llamacpp:llama-server -ngl 0", "--backend", "vulkan", "--context", "64", "--draft", "0", "--tokens", "4", "--runs", "1")
	assertContains(t, o.stderr, "fell back to the CPU")
}

func TestRealLlamaServerAttachedByItsOwnRouteAndOpenAIs(t *testing.T) {
	target := engine.Target{URL: "http://127.0.0.1:{port}", Command: strings.Fields(testkit.Program(t, "llama-server") +
		" -m {model} -c 1024 -np 1 -t 1 --port {port} --spec-type draft-mtp --spec-draft-n-max 2 --spec-draft-p-min 0")}
	running, err := server.Open(t.Context(), target, engine.Settings{Model: testmodel.Embedded(t)}, server.Recipe{Ready: "/health"})
	testkit.Must(t, err)
	defer running.Close()
	url := "http://127.0.0.1:" + regexp.MustCompile(`--port (\d+)`).FindStringSubmatch(running.Command())[1]

	u := newUser(t)
	for _, kind := range []string{"llamacpp:", "openai:"} {
		s := u.summary("sweep", "--engine", kind+url, "--tokens", "32", "--runs", "3")
		assertAllMeasured(t, s, 1)
		if c := s.Cells[0]; c.Draft != 2 || c.Backend != results.Unknown || *c.AcceptanceRate < 0.1 || math.Abs(float64(c.Context)-512) > 16 {
			t.Errorf("%s cell %+v", kind, c)
		}
		assertContains(t, u.run("sweep", "--engine", kind+url, "--draft", "0").stderr, `runs with draft "2", not "0"`)
	}
}

func TestRealOllamaBesideTheBuiltInEngine(t *testing.T) {
	testkit.Program(t, "ollama")
	s := newUser(t).summary("sweep", "--engine", "ollama", "--engine", "native", "--model", testkit.Provided(t, "DECODEBENCH_TEST_MODEL"),
		"--context", "256,512", "--draft", "0", "--tokens", "16", "--runs", "2")
	assertAllMeasured(t, s, 4)
	if c := s.Cells[1]; math.Abs(float64(c.Context)-512) > 24 || *c.KVAllocatedBytes < *c.KVBytes || c.PrefillTPS != nil {
		t.Errorf("cell %+v", c)
	}
	if ollama, native := s.Engines[0].Settings["ignore_eos"], s.Engines[1].Settings["ignore_eos"]; ollama != "false" || native != "true" {
		t.Errorf("ignore_eos is recorded as %q for Ollama and %q for the built-in engine", ollama, native)
	}
}

func TestRealLlamaServerIsComparedWithItsLibrariesHashed(t *testing.T) {
	testkit.Program(t, "llama-server")
	c, o := newUser(t).comparison("gate", "llamacpp:-ctk q8_0 -ctv q8_0", "llamacpp", "--context", "128", "--draft", "0", "--tokens", "16", "--runs", "1")
	if worst := c.Changes[slices.IndexFunc(c.Changes, func(c compare.Change) bool { return c.Verdict == compare.Regression })]; o.status != 1 || worst.Metric != "kv_allocated_bytes" {
		t.Errorf("status %d: %s", o.status, c.Summary)
	}
	assertContains(t, fmt.Sprint(c.Head.Engines[0].Binaries, c.Notes), "llama-server:", "libggml-cpu", "kv_type (q8_0 to f16)")
}
