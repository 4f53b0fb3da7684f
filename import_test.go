package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func toolOutput(t *testing.T, name string, replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace(readFile(t, filepath.Join("internal", "imports", "testdata", name)))
}

func (u *user) saves(name, content string) string {
	testkit.Must(u.t, os.WriteFile(filepath.Join(u.home, name), []byte(content), 0o644))
	return name
}

// isRefused runs a command that must exit with 2, and say so much.
func (u *user) isRefused(want string, args ...string) {
	u.t.Helper()
	if o := u.run(args...); o.status != 2 || !strings.Contains(o.stderr, want) {
		u.t.Errorf("decodebench %v: status %d, and %q is not in: %s", args, o.status, want, o.stderr)
	}
}

func TestAnImportIsAnOrdinaryResult(t *testing.T) {
	u := newUser(t)
	imported := u.summary("import", u.saves("bench.txt", toolOutput(t, "bench.md")), "--out", "a.jsonl")
	if again := u.summary("report", "a.jsonl"); !reflect.DeepEqual(again, imported) || *again.Cells[1].DecodeTPS != 80.25 || again.Cells[1].Source != "llama-bench" {
		t.Errorf("import printed %+v, and report %+v", imported, again)
	}
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(toolOutput(t, "bench.md", "\n", "\r\n"))
	testkit.Must(t, err)
	piped := exec.Command(self(t), "import", "-", "--out", "a.jsonl")
	piped.Stdin = strings.NewReader(fromPowerShell)
	_, wait := u.startCommand(piped)
	assertContains(t, wait().stderr, "Already imported")

	u.saves("sweep.txt", toolOutput(t, "sweep.md"))
	u.isRefused("a.jsonl already exists", "import", "sweep.txt", "--out", "a.jsonl")
	u.isRefused("give --out a folder", "import", "sweep.txt", "bench.txt", "--out", "b.jsonl")
	if s := u.summary("import", "sweep.txt", "--model", "tin"); s.Cells[0].Model != "tin" {
		t.Errorf("the model is %q", s.Cells[0].Model)
	}
	u.isRefused("no run to resume", "sweep", "--resume")
	u.isRefused("was imported", "sweep", "--resume", "a.jsonl")
	u.isRefused("was imported", "sweep", "--like", "a.jsonl")
	u.isRefused("was imported", "merge", "a.jsonl")
	u.isRefused("an imported result has none", "gate", "a.jsonl", "--budgets", "min_decode_tps=1")
	testkit.Must(t, os.Truncate(filepath.Join(u.home, "sweep.txt"), 65<<20))
	u.isRefused("over the limit of 64 MiB", "import", "sweep.txt")
}

func TestImportsAreComparedAndHaveAHistory(t *testing.T) {
	u := newUser(t)
	slower := []string{"80.25", "40.25", "79.25", "40.15", "81.25", "40.35", "0a1b2c3d", "01234567", "6000", "6100"}
	for name, text := range map[string]string{
		"old": toolOutput(t, "bench.jsonl"), "new": toolOutput(t, "bench.jsonl", slower...),
		"old-table": toolOutput(t, "bench.md"), "new-table": toolOutput(t, "bench.md", slower...),
		"client": toolOutput(t, "benchy.json", `"context_size": 1024`, `"context_size": 3840`, "org/tin", "example-8b-q4_0.gguf"),
	} {
		u.ok("import", u.saves(name, text), "--out", name+".jsonl")
	}
	c, o := u.comparison("gate", "old.jsonl", "new.jsonl", "--drift", "0.5%")
	if o.status != 1 || c.Changes[0].Verdict != compare.Pass || c.Changes[1].Verdict != compare.Regression || *c.Changes[1].Head != 40.25 {
		t.Errorf("status %d:\n%s", o.status, o.stdout)
	}
	if c, o = u.comparison("gate", "old-table.jsonl", "new-table.jsonl"); o.status != 3 || c.Changes[1].Low != nil || *c.Changes[1].Change > -0.49 {
		t.Errorf("without repetitions, status %d:\n%s", o.status, o.stdout)
	}
	if c, o = u.comparison("gate", "old.jsonl", "client.jsonl", "--drift", "0.5%"); o.status != 3 || len(c.Changes) != 1 {
		t.Errorf("across definitions, status %d:\n%s", o.status, o.stdout)
	}
	assertContains(t, c.Summary+c.Notes[0], "different definitions of speed", "random tokens", "on the client's clock")
	measured, err := filepath.Abs("results/testdata/v1.jsonl")
	testkit.Must(t, err)
	u.isRefused("definition of speed (llama-bench's, against decodebench's)", "compare", "old.jsonl", measured)
	u.ok("import", u.saves("short", toolOutput(t, "bench.md", "d4096", "d128")), "--out", "short.jsonl")
	assertContains(t, u.ok("compare", "short.jsonl", "native", "--force", "--tokens", "8", "--threads", "1"), "different definitions of speed", "128, draft 0: reads")

	assertContains(t, u.ok("history", "new-table.jsonl", "old-table.jsonl"), "from 0a1b2c3d to 01234567", "-49.8%", "imported from llama-bench")
}

func TestLikeRepeatsARunAndChecksItsHashes(t *testing.T) {
	u := newUser(t)
	u.saves("mine.txt", strings.Repeat("A line of my own text.\n", 200))
	first := u.summary(smallSweep("--context", "128", "--runs", "1", "--seed", "7", "--workload", "code,mine.txt", "--out", "first.jsonl")...)
	u.isRefused(`give your own --workload (the result has ["code" "mine.txt"])`, "sweep", "--like", "first.jsonl")
	like := []string{"sweep", "--like", "first.jsonl", "--workload", "code,mine.txt"}
	u.ok(append(like, "--out", "again.jsonl")...)
	outputs := func(name string) (all map[int]string) {
		f, err := results.Open(filepath.Join(u.home, name))
		testkit.Must(t, err)
		all = map[int]string{}
		for _, s := range f.Samples {
			all[s.Cell] += s.OutputHash
		}
		return all
	}
	if a, b := outputs("first.jsonl"), outputs("again.jsonl"); len(a) != len(first.Cells) || !reflect.DeepEqual(a, b) {
		t.Errorf("the first run wrote %v, and the second %v", a, b)
	}
	u.saves("other.jsonl", strings.Replace(readFile(t, filepath.Join(u.home, "first.jsonl")), first.Stamp.Model.SHA256, "00ff", 1))
	u.isRefused(`the result's "decodebench-4m" has "00ff"`, "sweep", "--like", "other.jsonl", "--workload", "code")
	u.saves("mine.txt", "Other text.")
	u.isRefused(`the workload "mine.txt" has SHA-256`, like...)
	o := u.run("sweep", "--like", "first.jsonl", "--workload", "prose,mine.txt", "--context", "333", "--draft", "0", "--force", "--dry-run")
	assertContains(t, o.stdout+o.stderr, "not comparable", "prose", "333")
}

func TestLikeUsesNothingThatAResultNames(t *testing.T) {
	u := newUser(t)
	whole := readFile(t, "results/testdata/v1.jsonl")
	u.env = append(u.env, "HF_HUB_OFFLINE=1")
	for flag, config := range map[string]string{
		"--engine":  `"engine":["stdio:touch ran"]`,
		"--model":   `"model":"hf:owner/repo"`,
		"--drafter": `"drafter":["model:draft.gguf"],"chosen":["drafter"]`,
		"--env":     `"env":["A=b"]`,
		"--start":   `"start":"touch ran"`,
		"--param":   `"param":[{"name":"a","values":["b"]}]`,
	} {
		u.saves("theirs.jsonl", strings.Replace(whole, `"budget_ns":0`, `"budget_ns":0,`+config, 1))
		u.isRefused("give your own "+flag, "sweep", "--like", "theirs.jsonl")
	}
	u.saves("theirs.jsonl", strings.Replace(whole, `"kv_type":["f16"]`, `"kv_type":["--help"]`, 1))
	u.isRefused("cannot be used", "sweep", "--like", "theirs.jsonl")
	if _, err := os.Stat(filepath.Join(u.home, "ran")); err == nil {
		t.Error("a command in a result was run")
	}
}
