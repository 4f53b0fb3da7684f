//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/decodebench/decodebench/internal/bisect"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/history"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// lenient is a gate of a moment, whose thresholds no noise reaches.
const lenient = `
context: 128
draft: 0
tokens: 24
threads: 1
runs: 6
threshold: {speed: 99.99%, acceptance: 99%, peak_rss_bytes: 9000%, memory_growth_bytes: 1g}
`

// A project is a repository whose build makes an engine: this program, behind a script.
type project struct {
	*user
	*testkit.Repository
}

func newProject(t *testing.T) project {
	u := newUser(t)
	u.home = filepath.Join(u.home, "an engine")
	p := project{u, testkit.NewRepository(t, u.home)}
	p.Commit("Start", map[string]string{
		".gitignore": ".decodebench/\n*.jsonl\n",
		"build.sh":   "#!/bin/sh\nmkdir bin && cp engine.sh bin/engine && sh -n bin/engine\n",
		"engine.sh":  p.engine("true"),
		"gate.yaml":  lenient + "build: ./build.sh\nengine: stdio:bin/engine\n",
		"plain.yaml": lenient,
	})
	return p
}

// engine returns a script that serves if a command succeeds.
func (p project) engine(command string) string {
	return fmt.Sprintf("#!/bin/sh\n%s || exit 1\nexec '%s' engine\n", command, self(p.t))
}

func TestGateOnRevisions(t *testing.T) {
	p := newProject(t)
	head := p.Commit("Change nothing", nil)
	summary := filepath.Join(t.TempDir(), "summary")
	p.env = append(p.env, "GITHUB_STEP_SUMMARY="+summary)
	c, o := p.comparison("gate", "HEAD~1", "HEAD", "--config", "gate.yaml", "--out", "r.jsonl", "--report", ".decodebench/out/gate.xml")
	if o.status != 0 || c.Verdict != compare.Pass || c.Head.Commit != head || c.Base.Subject != "Start" || c.Changes[0].Launches != 3 || len(c.Head.Engines[0].Binaries) == 0 {
		t.Errorf("status %d: %s", o.status, o.stdout)
	}
	assertContains(t, readFile(t, summary), "### decodebench: pass")
	assertContains(t, readFile(t, filepath.Join(p.home, ".decodebench/out/gate.xml")), `failures="0"`)
	if _, again := p.comparison("gate", "r.jsonl"); again.stdout != o.stdout {
		t.Errorf("derived again, the verdict is:\n%s", again.stdout)
	}
	assertContains(t, p.ok("report", "r.jsonl"), "side", "base", "head")

	p.Write(map[string]string{"engine.sh": p.engine("false")})
	c, o = p.comparison("gate", "HEAD", ".", "--config", "gate.yaml")
	if o.status != 1 || !c.Head.Modified || c.Changes[0].Cause != compare.Fails || strings.Count(o.stderr, "Building") != 1 {
		t.Errorf("status %d: %s\n%s", o.status, c.Summary, o.stderr)
	}
	p.ok("compare", "HEAD", ".", "--config", "gate.yaml")
	p.ok("gate", "HEAD", ".", "--config", "gate.yaml", "--accept", "metric=status; reason=dropped")
	if status := p.Git("status", "--porcelain"); status != "M engine.sh" {
		t.Errorf("the checkout has: %s", status)
	}

	var h history.History
	testkit.Must(t, json.Unmarshal([]byte(p.ok("history", "r.jsonl", ".", "--format", "json")), &h))
	if points := h.Series[0].Points; len(h.Series) != 1 || len(points) != 2 || points[1].Commit != head || !points[1].Paired {
		t.Errorf("the history is %+v", h)
	}
	assertContains(t, p.ok("history", "r.jsonl"), "Change nothing", "Change points")
}

func TestAnInconclusiveGatesStatusIsTheUsersChoice(t *testing.T) {
	p := newProject(t)
	if o := p.run("gate", "native", "native", "--config", "plain.yaml", "--runs", "1", "--out", "r.jsonl"); o.status != 3 {
		t.Errorf("status %d: %s", o.status, o.stdout)
	}
	for choice, want := range map[string]int{"pass": 0, "fail": 1} {
		if o := p.run("gate", "r.jsonl", "--inconclusive", choice); o.status != want {
			t.Errorf("%s: status %d", choice, o.status)
		}
	}
}

func TestStoredResultsAndBudgets(t *testing.T) {
	p := newProject(t)
	p.ok("sweep", "--config", "plain.yaml", "--seed", "5", "--out", "a.jsonl")
	other := strings.Replace(readFile(t, filepath.Join(p.home, "a.jsonl")), `"cpu":"`, `"cpu":"Other `, 1)
	p.Write(map[string]string{"b.jsonl": strings.ReplaceAll(other, `"engine":["native"]`, `"engine":["stdio:touch ran"]`)})
	if o := p.run("compare", "a.jsonl", "b.jsonl"); o.status != 2 || !strings.Contains(o.stderr, "differ in cpu (") {
		t.Errorf("status %d: %s", o.status, o.stderr)
	}
	assertContains(t, p.ok("compare", "a.jsonl", "b.jsonl", "--force"), "taken together by --force")

	c, _ := p.comparison("compare", "b.jsonl", "native", "--force")
	if _, err := os.Stat(filepath.Join(p.home, "ran")); err == nil || c.Method != compare.Stored || c.Changes[0].Context != 128 || c.Changes[0].Launches != 3 {
		t.Errorf("a live side did not take the file's grid, and that alone: %+v", c)
	}
	p.ok("gate", "a.jsonl", "--budgets", "max_kv_bytes_per_token=512")
	if o := p.run("gate", "HEAD", "--config", "gate.yaml", "--budgets", "max_kv_bytes_per_token=511"); o.status != 1 || !strings.Contains(o.stdout, "breaks the budget") {
		t.Errorf("status %d: %s%s", o.status, o.stdout, o.stderr)
	}
}

func TestAGateThatCannotRunSaysWhy(t *testing.T) {
	p := newProject(t)
	p.Commit("Break the build", map[string]string{"engine.sh": "#!/bin/sh\nfi\n"})
	p.ok("sweep", "--config", "plain.yaml", "--runs", "1", "--out", "a.jsonl")
	for command, want := range map[string]string{
		"gate":                                           "takes a base and a head",
		"gate HEAD":                                      "nothing to hold HEAD against",
		"gate nope HEAD":                                 `"nope" is not a result file or an engine`,
		"gate gone.jsonl HEAD":                           "gone.jsonl does not exist",
		"gate gate.yaml HEAD":                            "not a decodebench result",
		"gate HEAD~1 HEAD":                               "its engine must be named",
		"gate HEAD~1 HEAD --config gate.yaml":            "build.log",
		"gate HEAD~1 HEAD~1 --engine stdio:sh":           "takes nothing from the revision's build",
		"gate HEAD~1 HEAD~1 --engine stdio:x/y":          "check that --build makes it",
		"gate native native --build make":                "--build is for a side that is a git revision",
		"gate a.jsonl a.jsonl --context 512":             "--context is for a side that is run",
		"gate native native --threshold 5":               "does 5 mean 5%?",
		"gate stdio:false native":                        "no cell of the base was measured",
		"gate native --budgets=no_cliff=true;context=64": "applies to no cell",
		"sweep --format junit":                           "for the verdict of compare and gate",
		"bisect HEAD HEAD~1":                             "ancestor",
		"merge a.jsonl":                                  "is not a shard",
		"history a.jsonl --machine abacus":               "no result is from a machine like",
	} {
		if o := p.run(strings.Fields(command)...); o.status != 2 || o.stdout != "" || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: status %d, %q; want %q", command, o.status, o.stderr, want)
		}
	}
}

func TestBisectStepsOverACommitThatDoesNotBuild(t *testing.T) {
	p := newProject(t)
	var commits []string
	for n, command := range []string{"true", "true", "true", "fi", "true", "false", "fi", "false"} {
		commits = append(commits, p.Commit(fmt.Sprint("Commit ", n), map[string]string{"engine.sh": p.engine(command)}))
	}
	run := func(bad string) (r bisect.Result, status int) {
		o := p.run("bisect", "HEAD~8", bad, "--config", "gate.yaml", "--format", "json")
		if err := json.Unmarshal([]byte(o.stdout), &r); err != nil {
			t.Fatal(o.stderr)
		}
		return r, o.status
	}
	if r, status := run("HEAD"); status != 0 || r.FirstBad.Commit != commits[5] || r.Steps[1].Outcome != bisect.Broken || r.Steps[len(r.Steps)-1].Against != commits[4] {
		t.Errorf("status %d: %+v", status, r)
	}
	p.Git("checkout", "--quiet", commits[3])
	culprit := p.Commit("Fail", map[string]string{"engine.sh": p.engine("false")})
	p.Git("checkout", "--quiet", "main")
	if r, status := run(culprit); status != 3 || r.FirstBad != nil || len(r.Suspects) != 2 || r.Suspects[0].Commit != commits[3] {
		t.Errorf("status %d: %+v", status, r)
	}
	assertContains(t, p.run("bisect", "HEAD~8", culprit, "--config", "gate.yaml").stdout, "is one of 2", "Stepped over", "Commit 3")
	assertContains(t, p.run("bisect", "HEAD~8", commits[1], "--config", "gate.yaml").stderr, "no regression is seen")
}

func TestShardsMergeIntoTheWhole(t *testing.T) {
	p := newProject(t)
	for _, command := range [][]string{{"sweep"}, {"gate", "native", "native"}} {
		name := func(shard int) string { return fmt.Sprintf("%s%d.jsonl", command[0], shard) }
		for shard := 1; shard <= 3; shard++ {
			p.ok(slices.Concat(command, []string{"--config", "plain.yaml", "--kv-type", "f16,q8_0", "--shard", fmt.Sprintf("%d/3", shard), "--out", name(shard)})...)
		}
		assertContains(t, p.run("merge", name(1), name(3)).stderr, "shard 2/3 is missing")
		assertContains(t, p.run("merge", name(1), name(1)).stderr, "both shard 1/3")
		p.ok("merge", name(3), name(1), name(2), "--out", name(0))
		file, err := results.Open(filepath.Join(p.home, name(0)))
		testkit.Must(t, err)
		cells := file.Summarize().Cells
		if len(cells) != 2*min(2, len(command)) || len(file.Header.Shards) != 3 || cells[0].Launches != 6 || slices.ContainsFunc(cells, func(c results.CellSummary) bool { return c.Samples != 6 }) {
			t.Errorf("%s: %+v", command[0], cells)
		}
	}
	if c, o := p.comparison("gate", "gate0.jsonl"); o.status != 0 || c.Changes[0].Launches != 6 || c.Method != compare.Interleaved {
		t.Errorf("status %d: %s", o.status, o.stdout)
	}
	assertContains(t, p.run("merge", "sweep1.jsonl", "gate2.jsonl", "sweep3.jsonl").stderr, "did not measure the same revisions or engines")
	p.Write(map[string]string{"far.jsonl": strings.Replace(readFile(t, filepath.Join(p.home, "sweep2.jsonl")), `"cpu":"`, `"cpu":"Other `, 1)})
	assertContains(t, p.run("merge", "sweep1.jsonl", "far.jsonl", "sweep3.jsonl").stderr, "differ in cpu")
}

func TestCtrlCOrAKillLeavesNoSideSuspended(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		p := newProject(t)
		if o := stopMidSweep(p.user, signal, "gate", "HEAD", "HEAD", "--config", "gate.yaml", "--runs", "4000"); o.status != status {
			t.Errorf("%v: status %d", signal, o.status)
		}
		assertContains(t, p.run("gate", "r.jsonl").stdout, "The run was interrupted.")
		assertContains(t, p.run("sweep", "--resume", "r.jsonl").stderr, "cannot be resumed")
	}
}
