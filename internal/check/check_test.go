package check_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/decodebench/decodebench/internal/check"
	"github.com/decodebench/decodebench/internal/cli"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// TestMain lets the test binary be the built-in engine.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{launch.Subcommand}) {
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func run(t testing.TB, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	t.Setenv("DECODEBENCH_CACHE", t.TempDir())
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	var out, errors bytes.Buffer
	return cli.Run(t.Context(), args, nil, &out, &errors), out.String(), errors.String()
}

// checked runs check, and holds its exit status to its report.
func checked(t testing.TB, args ...string) (r check.Report) {
	t.Helper()
	status, stdout, stderr := run(t, append([]string{"check", "--format", "json", "--threads", "1"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || status != map[check.Status]int{check.Fail: 1, check.Unsupported: 2}[r.Status] {
		t.Fatalf("check %v: status %d, %v\n%s\n%s", args, status, err, stdout, stderr)
	}
	return r
}

func statuses(r check.Report, name string) (all []check.Status) {
	for _, c := range r.Checks {
		if c.Name == name && !slices.Contains(all, c.Status) {
			all = append(all, c.Status)
		}
	}
	return all
}

func TestTheSoundEnginePassesEveryCheck(t *testing.T) {
	deep := testmodel.Small(shape.Qwen35)
	deep.Layers = 14
	for name, c := range map[string]struct {
		args   []string
		untold []string // random weights give their drafter nothing to go on
	}{
		"hybrid":                 {args: []string{"--context", "300", "--draft", "0,3"}},
		"hybrid, lookup, q8_0":   {args: []string{"--context", "1030", "--draft", "2", "--drafter", "ngram", "--kv-type", "q8_0"}},
		"seven attention layers": {[]string{"--context", "128", "--draft", "0", "--model", testmodel.Write(t, deep, "q8_0")}, []string{"speculation", "grammar", "draft-state"}},
		"dense": {
			[]string{"--context", "256", "--draft", "0,2", "--temperature", "0.05", "--model", testmodel.Write(t, testmodel.Small(shape.Llama), "q8_0")},
			[]string{"speculation", "grammar", "draft-state"},
		},
	} {
		r := checked(t, append(c.args, "--reference", "native")...)
		for _, check := range r.Checks {
			if check.Status == "fail" || check.Status != "pass" && !slices.Contains(c.untold, check.Name) {
				t.Errorf("%s: %s is %s: %s", name, check.Name, check.Status, check.Detail)
			}
		}
		for _, want := range check.Names() {
			if statuses(r, want) == nil {
				t.Errorf("%s: %s was not run", name, want)
			}
		}
	}
}

func TestEachFaultFailsItsOwnCheck(t *testing.T) {
	engine := "stdio:" + shellquote.Join(buildWithFaults(t), launch.Subcommand)
	deep := testmodel.Small(shape.Llama)
	deep.Layers = 7
	for _, c := range []struct {
		fault, check string
		args         []string
	}{
		{"seventh-layer", "kv-capacity", []string{"--context", "128", "--draft", "0", "--model", testmodel.Write(t, deep, "f16")}},
		{"4096-positions", "kv-capacity", []string{"--context", "4160", "--draft", "0", "--reference", "none"}},
		{"limit-tail", "limit-tail", nil}, {"checkpoint", "checkpoint", nil}, {"prefix-reset", "prefix-reset", nil},
		{"grammar", "grammar", []string{"--context", "256", "--draft", "0,3"}},
		{"speculation", "speculation", nil}, {"repeatable", "repeatable", nil}, {"draft-state", "draft-state", nil},
	} {
		if c.args == nil {
			c.args = []string{"--context", "256", "--draft", "3"}
		}
		args := append(c.args, "--engine", engine, "--only", c.check)
		args = append(args, "--env", "FAULT="+c.fault)
		if r := checked(t, append(args, "--env", "INEXACT=1")...); r.Status != check.Fail {
			t.Errorf("%s was not found within a tolerance: %+v", c.fault, r.Checks)
		}
		failures := checked(t, args...).Failures()
		if len(failures) == 0 {
			t.Errorf("%s was not found by %s", c.fault, c.check)
			continue
		}
		first := failures[0]
		t.Log(c.fault, ": ", first.Detail)
		if c.check != "draft-state" && c.check != "grammar" && (first.Position == nil || first.Expected == nil || first.Got == nil || first.Difference == nil) {
			t.Errorf("%s does not say where and by how much: %+v", c.fault, first)
		}
		if c.check != "checkpoint" && c.check != "grammar" {
			continue
		}
		words, err := shellquote.Split(first.Command)
		testkit.Must(t, err)
		if again := checked(t, words[2:]...).Failures(); !slices.ContainsFunc(again, func(r check.Result) bool { return r.Detail == first.Detail }) {
			t.Errorf("%s gives %+v, want %s", first.Command, again, first.Detail)
		}
	}

	if r := checked(t, "--engine", engine, "--context", "256", "--draft", "3", "--env", "INEXACT=1"); len(r.Failures()) > 0 || r.Status != check.Pass {
		t.Errorf("with no fault: %+v", r.Checks)
	}

	t.Run("a failed check fails the gate", func(t *testing.T) {
		t.Chdir(t.TempDir())
		for fault, want := range map[string]int{"limit-tail": 1, "none": 0} {
			status, stdout, stderr := run(t, "gate", engine, "--check=limit-tail,repeatable", "--env", "FAULT="+fault, "--context", "128", "--draft", "0",
				"--threads", "1", "--runs", "3", "--tokens", "16", "--budgets", "max_kv_bytes_per_token=1MiB", "--format", "json",
				"--report", "gate.md", "--report", "gate.xml", "--report", "gate.html")
			for _, format := range []string{"md", "xml", "html"} {
				if page, err := os.ReadFile("gate." + format); err != nil || strings.Contains(string(page), "decodebench check ") != (want == 1) {
					t.Errorf("with fault %s, in %s: %v", fault, format, err)
				}
			}
			var c compare.Comparison
			if err := json.Unmarshal([]byte(stdout), &c); err != nil || status != want || len(c.Checks) != 2 || (len(c.Budgets) == 0) != (want == 1) {
				t.Errorf("with fault %s: status %d, %v\n%s\n%s", fault, status, err, stdout, stderr)
			}
		}
	})
}

func TestACheckThatExercisedNothingDoesNotPass(t *testing.T) {
	r := checked(t, "--context", "128", "--draft", "0", "--only", "speculation,grammar,draft-state,reference")
	if len(r.Checks) != 4 || r.Status != check.Unsupported {
		t.Errorf("got %+v", r)
	}
	status, stdout, _ := run(t, "check", "--context", "128", "--draft", "0,2", "--drafter", "model:other", "--only", "repeatable")
	if status != 0 || !strings.Contains(stdout, "unsupported") || !strings.Contains(stdout, "drafts with mtp or ngram") {
		t.Errorf("status %d:\n%s", status, stdout)
	}
}

func TestMistakesNameTheRemedy(t *testing.T) {
	for want, args := range map[string][]string{
		"choose from repeatable":   {"--only", "tail"},
		"one revision at most":     {"a", "b"},
		"--reference: ":            {"--reference", "llamacpp:/no/such/server"},
		"checks need an engine":    {"../../results/testdata/v1.jsonl"},
		"the engine ended during ": {"--engine", "stdio:go version -no-such-flag", "--context", "128"},
	} {
		if status, _, stderr := run(t, append([]string{"check"}, args...)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d, %s; want %q", args, status, stderr, want)
		}
	}
}
