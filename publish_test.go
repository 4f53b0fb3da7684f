package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/testkit"
)

func savedSample(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("results", "testdata", name+".jsonl"))
	testkit.Must(t, err)
	return path
}

func TestAPublishedSweepNamesNobodyAndIsStillAResult(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "USER=plantedlogin")
	notes := filepath.Join(t.TempDir(), "plantedfolder", "plantedlogin-notes.md")
	testkit.Must(t, os.MkdirAll(filepath.Dir(notes), 0o755))
	testkit.Must(t, os.WriteFile(notes, []byte(readFile(t, "docs/measuring.md")), 0o644))
	page := u.ok(smallSweep("--workload", notes, "--draft", "0", "--env", "ODD=planted1", "--out", "r.jsonl", "--format", "html")...)
	assertContains(t, page, "<!doctype html>", "Speed against context")

	published := strings.TrimSpace(u.ok("publish", "r.jsonl"))
	dir := filepath.Join(u.home, "results", "published")
	pages, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	testkit.Must(t, err)
	for _, path := range append(pages, filepath.Join(dir, "index.html"), filepath.Join(dir, "badge.svg")) {
		if text := readFile(t, path); len(pages) != 2 || strings.Contains(text, "planted") || strings.Contains(text, u.home) {
			t.Errorf("%s, of %q, has:\n%s", path, pages, text)
		}
	}
	before, after := u.summary("report", "r.jsonl"), u.summary("report", published)
	if after.Stamp.Model != before.Stamp.Model || after.Stamp.Workloads[0].SHA256 != before.Stamp.Workloads[0].SHA256 || *after.Cells[1].DecodeTPS != *before.Cells[1].DecodeTPS {
		t.Errorf("published, it is %+v", after)
	}
	if c, o := u.comparison("compare", "r.jsonl", published); o.status != 0 || c.Verdict == compare.Regression || math.Abs(*c.Changes[0].Change) > 1e-9 {
		t.Errorf("against itself: %s", o.stdout)
	}
}

func TestTwoContributorsBranchesMerge(t *testing.T) {
	u := newUser(t)
	r := testkit.NewRepository(t, u.home)
	r.Commit("Start", nil)
	for branch, names := range map[string][]string{"one": {"v1", "v1-servers"}, "two": {"v1-gate", "v1-servers"}} {
		r.Git("checkout", "--quiet", "-b", branch, "main")
		r.Git("clean", "-fdxq")
		u.ok("publish", savedSample(t, names[0]), savedSample(t, names[1]))
		r.Commit("Publish", nil)
	}
	r.Git("checkout", "--quiet", "main")
	r.Git("merge", "--quiet", "--no-edit", "one")
	r.Git("merge", "--quiet", "--no-edit", "two")
	assertContains(t, u.run("publish").stderr, "Runs added: 0, of 3")
	assertContains(t, u.run("publish", savedSample(t, "v1")).stderr, "Runs added: 0, of 3")
	if changed, tracked := r.Git("status", "--porcelain"), strings.Fields(r.Git("ls-files")); changed != "" || len(tracked) != 4 {
		t.Errorf("git tracks %q, and sees %q", tracked, changed)
	}
}

func TestASavedComparisonHasItsOwnPage(t *testing.T) {
	u, saved := newUser(t), savedSample(t, "v1-gate")
	if o := u.run("gate", saved, "--report", "gate.html"); o.status != 1 {
		t.Errorf("status %d: %s", o.status, o.stderr)
	}
	for _, page := range []string{readFile(t, filepath.Join(u.home, "gate.html")), u.ok("report", saved, "--format", "html")} {
		assertContains(t, page, "HEAD against HEAD~1", "threshold -20.0%")
	}
}

func TestAFormatThatCannotBePrintedIsRefusedBeforeAnyWork(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"sweep --dry-run --format html":       "for a dry run, choose from table, json, csv, md",
		"gate native native --format gobench": "for gate, choose from table, json, csv, md, html, svg, junit",
		"bisect a b --format html":            "for bisect, choose",
		"merge a b --format gobench":          "for merge, choose",
		"history --format svg":                "for history, choose",
		"doctor --format html":                "for doctor, choose",
		"model info --format svg":             "choose from table, json, csv, md",
		"publish":                             "has no runs yet",
		"publish missing.jsonl":               "does not exist",
	} {
		o := u.run(strings.Fields(line)...)
		assertContains(t, o.stderr, want)
		if made, _ := os.ReadDir(u.home); o.status != 2 || o.stdout != "" || len(made) > 0 {
			t.Errorf("%s: status %d, and it made %v", line, o.status, made)
		}
	}
}
