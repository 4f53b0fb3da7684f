package main

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
	"github.com/decodebench/decodebench/results"
)

func TestASweepIsShownSavedAndReportedAgain(t *testing.T) {
	u := newUser(t)
	table := u.ok(smallSweep()...)
	assertContains(t, table, "tok/s", "accepted", "is a small model", "Best draft depth", "of the speed at 128 is left at 256", "512 bytes per token")
	saved, err := filepath.Glob(filepath.Join(u.home, ".decodebench", "runs", "*.jsonl"))
	testkit.Must(t, err)
	if again := u.ok("report", saved[0]); again != table {
		t.Errorf("report printed\n%s\nand sweep\n%s", again, table)
	}
	assertContains(t, u.ok("report", saved[0], "--format", "md"), "| context | draft |", "**Best draft depth**")

	s := u.summary("report", saved[0])
	for _, c := range s.Cells {
		if c.Status != results.OK || *c.KVBytes != int64(512*c.Context) || math.Abs(*c.DecodeTPS**c.StepMS / *c.TokensPerStep - 1000) > 1e-6 ||
			(c.Draft > 0) != (c.AcceptanceRate != nil) || *c.PeakRSSBytes < 4<<20 {
			t.Errorf("cell %+v", c)
		}
	}
	if stamp := s.Stamp; stamp.Host.CPU == "" || stamp.Host.MemoryBytes == 0 || len(stamp.Model.SHA256) != 64 || stamp.Workloads[0].Version != "v1" ||
		s.Engines[1].Settings["draft"] != "2" || s.Engines[1].Settings["kernels"] == "" {
		t.Errorf("stamp %+v, engines %+v", stamp, s.Engines)
	}

	rows, err := csv.NewReader(strings.NewReader(u.ok("report", saved[0], saved[0], "--format", "csv"))).ReadAll()
	testkit.Must(t, err)
	if got := rows[1][slices.Index(rows[0], "decode_tps")]; len(rows) != 9 || got != strconv.FormatFloat(*s.Cells[0].DecodeTPS, 'f', -1, 64) {
		t.Errorf("the CSV has %d rows, and decode_tps %s", len(rows), got)
	}
}

func TestEveryDepthWritesTheSameTextAndNothingNamesTheUser(t *testing.T) {
	u := newUser(t)
	model, text := filepath.Join(u.home, "my model.gguf"), filepath.Join(u.home, "notes.txt")
	testkit.Must(t, os.Rename(testmodel.Embedded(t), model))
	testkit.Must(t, os.WriteFile(text, []byte("A few words of my own.\n"), 0o644))
	s := u.summary(smallSweep("--model", model, "--workload", text, "--out", "r.jsonl", "--engine", "native", "--engine", "stdio:'"+self(t)+"' engine")...)
	if len(s.Cells) != 8 || s.Cells[0].FillerTokens < 50 || s.Cells[0].Workload != "notes.txt" {
		t.Errorf("%d cells, the first being %+v", len(s.Cells), s.Cells[0])
	}
	file, err := results.Open(filepath.Join(u.home, "r.jsonl"))
	testkit.Must(t, err)
	hashes := map[string]int{}
	for _, sample := range file.Samples {
		if !sample.Prime && !sample.Retaken {
			hashes[sample.OutputHash]++
		}
	}
	if len(hashes) != 2*3 { // contexts and runs, whatever the engine and depth
		t.Errorf("outputs: %v", hashes)
	}
	data, err := os.ReadFile(filepath.Join(u.home, "r.jsonl"))
	testkit.Must(t, err)
	if strings.Contains(string(data), filepath.Base(filepath.Dir(u.home))) {
		t.Errorf("the result names the home folder: %.2000s", data)
	}
}

func TestFlagsOverrideTheFileWhichOverridesTheDefaults(t *testing.T) {
	u := newUser(t)
	config := testkit.File(t, "sweep.yaml", "context: 256,1k\ndraft: [1]\nkv_type: q8_0\ndry_run: true\nformat: json\n")
	var e bench.Estimate
	testkit.Must(t, json.Unmarshal([]byte(u.ok("sweep", "--draft", "2", "--config", config)), &e))
	if c := e.Cells[1]; len(e.Cells) != 2 || c.Context != 1024 || c.Draft != 2 || c.Workload != "code" || *c.KVBytes != 272*1024 || *c.MemoryBytes < 4<<20 || *c.Seconds <= 0 {
		t.Errorf("got %+v", e)
	}
	if _, err := os.Stat(filepath.Join(u.home, ".decodebench")); err == nil {
		t.Error("a dry run saved something")
	}
}

func TestTheDefaultGridFitsItselfToTheModel(t *testing.T) {
	model := testmodel.Small(shape.Llama)
	model.Context = 1024
	o := newUser(t).run("sweep", "--dry-run", "--model", testmodel.Write(t, model, "q8_0"))
	assertContains(t, o.stderr, "contexts from 1k up are left out", "no MTP block")
	assertContains(t, o.stdout, "drafter ngram", "4 cells")
}

func TestBadInputGetsOneLineAndStatus2(t *testing.T) {
	u, embedded := newUser(t), testmodel.Embedded(t)
	whole, err := os.ReadFile(embedded)
	testkit.Must(t, err)
	gemma := testmodel.Edit(t, embedded, func(m gguf.Metadata, all []gguf.Tensor) []gguf.Tensor {
		m["general.architecture"] = "gemma3"
		return all
	})
	for want, args := range map[string][]string{
		`line 2: "contxt": no such key; did you mean "context"?`: {"sweep", "--config", testkit.File(t, "a.yaml", "draft: 1\ncontxt: 512\n")},
		"beyond the 262144 that decodebench-4m holds":            {"sweep", "--context", "512k"},
		"use --context 262013 or less":                           {"sweep", "--context", "256k"},
		"the file ends before tensor":                            {"sweep", "--model", testkit.File(t, "cut.gguf", string(whole[:len(whole)/2]))},
		"the file ends inside its header":                        {"model", "info", testkit.File(t, "cut.gguf", string(whole[:900]))},
		"is not a usable GGUF model":                             {"sweep", "--model", testkit.File(t, "bad.gguf", "GGUF\x03\x00\x00\x00"+strings.Repeat("\xff", 99))},
		"use --engine llamacpp":                                  {"sweep", "--model", gemma, "--context", "512"},
		"over the limit of 2048":                                 {"sweep", "--context", "1k..100k+1k", "--draft", "0..32"},
		"missing.gguf does not exist":                            {"sweep", "--model", "missing.gguf"},
		"choose from llama3.1-8b":                                {"sweep", "--model", "synth:gpt"},
		"is not a program":                                       {"sweep", "--engine", "stdio:no-such-program -x"},
		"already exists":                                         {"sweep", "--out", embedded},
		"with commas and no spaces":                              {"sweep", "--context", "512", "2k"},
		"unknown flag: --contexts":                               {"sweep", "--contexts", "512"},
		"no run to resume":                                       {"sweep", "--resume"},
		"not a decodebench result":                               {"report", embedded},
		"Did you mean this? sweep":                               {"swep"},
	} {
		o := u.run(args...)
		if o.status != 2 || o.stdout != "" || strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, want) {
			t.Errorf("%v: status %d, stdout %q, stderr %q; want %q", args, o.status, o.stdout, o.stderr, want)
		}
	}
}

func TestACellTooLargeForMemoryFailsAlone(t *testing.T) {
	model := testmodel.Small(shape.Qwen3)
	model.Context, model.Width, model.Heads, model.KVHeads, model.HeadSize = 1<<30, 32, 64, 64, 256 // 128 KiB of KV a token
	s := newUser(t).summary("sweep", "--model", testmodel.Write(t, model, "q8_0"), "--context", "64,16m", "--draft", "0", "--runs", "1", "--tokens", "4")
	if s.Cells[0].Status != results.OK || s.Cells[1].Status != results.Failed || !strings.Contains(s.Cells[1].Warnings[0], "needs 2.0 TiB of memory") {
		t.Errorf("cells: %+v", s.Cells)
	}
}

func TestAnEngineThatFailsMeansStatus2WithItsCause(t *testing.T) {
	o := newUser(t).run(smallSweep("--engine", "stdio:'"+self(t)+"' no-such-command")...)
	if assertContains(t, o.stderr, "no cell was measured", "exit status 2", `unknown command "no-such-command"`); o.status != 2 {
		t.Errorf("status %d", o.status)
	}
}

func TestModelInfo(t *testing.T) {
	u := newUser(t)
	assertContains(t, u.ok("model", "info"), "Architecture: qwen35", "MTP: yes", "KV bytes per token: 512 in f16, 272 in q8_0")
	assertContains(t, u.ok("model", "info", "synth:SmolLM2-135M:q4_0", "--format", "json"),
		`"mtp": false`, `"kv_bytes_per_token": 23040`, `"parameters": 134515008`, `"random_weights": true`)
}
