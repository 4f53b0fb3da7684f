package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/doctor"
	"github.com/decodebench/decodebench/internal/pacedserver"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// asServer, as its first argument, makes the test binary an OpenAI server on a port, with a fault.
const asServer = "be-a-server"

const tokenTime = 200 * time.Microsecond

func serve(port, fault string) {
	fmt.Fprintln(os.Stderr, "starting with", os.Args, "and the key", os.Getenv("SERVER_API_KEY"))
	die := func(message string) {
		fmt.Fprintln(os.Stderr, message, os.Getenv("SERVER_API_KEY"))
		os.Exit(1)
	}
	if fault == "refuse" {
		die("error: no such model, says")
	}
	if context := os.Getenv("CONTEXT"); len(context) > 3 {
		die("CUDA error: out of memory")
	}
	paced := pacedserver.Server{PerToken: tokenTime, FaultAfter: 4, FaultFrom: 200, Fault: map[string]pacedserver.Fault{
		"hang": pacedserver.Hang, "cut": pacedserver.Cut, "garbage": pacedserver.Garbage, "stop": pacedserver.EarlyStop,
	}[fault]}
	die(http.ListenAndServe("127.0.0.1:"+port, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault == "crash" && r.ContentLength > 1000 {
			die("fatal: illegal instruction in")
		}
		paced.ServeHTTP(w, r)
	})).Error())
}

// startedSweep is a small sweep of a server that decodebench starts.
func startedSweep(t *testing.T, fault string, more ...string) []string {
	if !slices.Contains(more, "--context") {
		more = append(more, "--context", "128,256")
	}
	return append([]string{
		"sweep", "--tokens", "24", "--runs", "2",
		"--engine", "openai:http://127.0.0.1:{port}", "--start", fmt.Sprintf("'%s' %s {port} %s", self(t), asServer, fault),
	}, more...)
}

func TestAnAttachedServerIsMeasuredAsItIsAndLabelledSo(t *testing.T) {
	server := httptest.NewServer(pacedserver.Server{PerToken: tokenTime, TokensPerChunk: 3, Reasoning: 6, EarlyRole: true, Context: 1500})
	defer server.Close()
	u := newUser(t)
	s := u.summary("sweep", "--engine", "openai:"+server.URL+"/v1", "--tokens", "24", "--runs", "1", "--out", "r.jsonl")
	if len(s.Cells) != 2 {
		t.Fatalf("the preset should shrink to the server's 512 and 1k, at its one depth: %+v", s.Cells)
	}
	for _, c := range s.Cells {
		if c.Status != results.OK || c.Model != pacedserver.Model || c.Draft >= 0 || c.Backend != results.Unknown || c.KVBytes != nil ||
			c.PeakRSSBytes != nil || c.AllocatedContext != 1500 || math.Abs(float64(c.Context)/float64(c.RequestedContext)-1) > 0.015 {
			t.Errorf("cell %+v", c)
		}
	}
	assertContains(t, u.ok("report", "r.jsonl", "--format", "json"), `"draft": null`, `"draft": "the server does not reveal it"`)

	s = u.summary(smallSweep("--engine", "openai:"+server.URL, "--engine", "native", "--runs", "1")...)
	if got := fmt.Sprint(s.Cells[0].Status, s.Cells[2].Status, s.Cells[6].Status); got != "okunsupportedok" || !strings.Contains(s.Cells[2].Warnings[0], "cannot be confirmed") {
		t.Errorf("side by side with draft 2 asked for: %+v", s.Cells)
	}
}

func TestAFaultyEngineFailsItsCellWithTheCauseAndTheSweepGoesOn(t *testing.T) {
	for fault, cause := range map[string]string{
		"crash": "illegal instruction", "hang": "hung while generating", "cut": "stream is broken", "garbage": "stream is broken", "stop": "stopped early",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			s := newUser(t).summary(startedSweep(t, fault, "--timeout", "4s")...)
			if s.Cells[0].Samples != 2 || s.Cells[1].Status != results.Failed || !strings.Contains(s.Cells[1].Warnings[0], cause) {
				t.Errorf("%d samples at 128; at 256, %s with %q", s.Cells[0].Samples, s.Cells[1].Status, s.Cells[1].Warnings)
			}
		})
	}
}

func TestAnEngineThatWillNotStartDoesNotStopTheOthers(t *testing.T) {
	s := newUser(t).summary(startedSweep(t, "refuse", "--engine", "native", "--draft", "0")...)
	if s.Cells[0].Status != results.Failed || !strings.Contains(s.Cells[0].Warnings[0], "no such model") || s.Cells[2].Status != results.OK {
		t.Errorf("cells: %+v", s.Cells)
	}
}

func TestWhatFitsIsMeasuredWhenTheLongestContextDoesNot(t *testing.T) {
	table := newUser(t).ok(startedSweep(t, "none", "--context", "256..2k", "--env", "CONTEXT={context}")...)
	assertContains(t, table, "out of memory", "Largest context that fitted\n  draft unknown: 51", "Command for the fastest settings", "CONTEXT=539 ")
}

func TestParamsAndTheDraftDepthReachTheEngineAndKeysReachNoOutput(t *testing.T) {
	u := newUser(t)
	config := testkit.File(t, "sweep.yaml", "draft: [0, 2]\nparam:\n  fault: [none, crash]\nenv:\n  DRAFT: {draft}\n  SERVER_API_KEY: swordfish-1\n")
	o := u.run(startedSweep(t, "{fault} --api-key swordfish-2", "--config", config, "--runs", "1", "--out", "r.jsonl")...)
	s := u.summary("report", "r.jsonl")
	if c := s.Cells[6]; len(s.Cells) != 8 || c.Params["fault"] != "crash" || c.Draft != 2 || c.Status != results.OK || s.Cells[7].Status != results.Failed {
		t.Fatalf("cells: %+v", s.Cells)
	}
	saved, err := os.ReadFile(filepath.Join(u.home, "r.jsonl"))
	testkit.Must(t, err)
	if all := o.stdout + o.stderr + string(saved); strings.Contains(all, "swordfish") {
		t.Errorf("a key is in:\n%s", all)
	}
	assertContains(t, string(saved), "DRAFT=2 SERVER_API_KEY=REDACTED", "illegal instruction in REDACTED")
}

func TestTheExampleEngineInCIsSwept(t *testing.T) {
	compiler, err := exec.LookPath("cc")
	if err != nil {
		testkit.NeedEngines(t)
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), "engine")
	if out, err := exec.Command(compiler, "-O2", "-o", program, "examples/stdio/engine.c", "-lm").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	s := newUser(t).summary(smallSweep("--engine", "stdio:'"+program+"'", "--drafter", "ngram", "--tokens", "100", "--context", "4k", "--workload", "prose")...)
	if c := s.Cells[1]; s.Cells[0].Status != results.OK || c.Status != results.OK || c.Context != 4096 || *c.AcceptanceRate <= 0 {
		t.Errorf("draft 2 is %s at %d, with %q", c.Status, c.Context, c.Warnings)
	}
}

func TestWithNoEngineOnPathAGPUSweepAndDoctorSayHowToGetOne(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("PATH cannot be emptied as simply")
	}
	u := newUser(t)
	u.env = append(u.env, "PATH="+t.TempDir())
	if o := u.run("sweep", "--backend", "cpu,cuda"); o.status != 2 || !strings.Contains(o.stderr, "install llama.cpp") {
		t.Errorf("status %d, %q", o.status, o.stderr)
	}
	var found struct{ Checks []doctor.Check }
	testkit.Must(t, json.Unmarshal([]byte(u.ok("doctor", "--format", "json")), &found))
	for _, c := range found.Checks {
		if c.Area == "engine" && (c.Name == "native") == (c.Status == doctor.Missing) && c.Status != doctor.Warning || (c.Status == doctor.OK) != (c.Remedy == "") {
			t.Errorf("check %+v", c)
		}
	}
	assertContains(t, u.ok("doctor"), "Engines", "missing  llamacpp", "Backends", "Noise")
}
