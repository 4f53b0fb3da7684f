//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/testkit"
)

func TestInitWritesAConfigThatGatesAndNeverOverwrites(t *testing.T) {
	p := newProject(t)
	p.Write(map[string]string{"src/deep/file": ""})
	below := *p.user
	below.home = filepath.Join(p.home, "src", "deep")
	below.ok("init", "--build", "./build.sh # all: $1", "--engine", "stdio:bin/engine", "--context", "128", "--draft", "0")
	assertContains(t, readFile(t, filepath.Join(p.home, ".github/workflows/decodebench.yml")), "base.sha }}...HEAD", "fetch-depth: 0")
	if c, o := p.comparison("gate", "HEAD", ".", "--config", "decodebench.yaml", "--runs", "1"); o.status != 0 || c.Verdict != compare.Inconclusive || c.Head.Build != "./build.sh # all: $1" {
		t.Errorf("status %d: %s", o.status, o.stdout)
	}

	path := filepath.Join(p.home, "decodebench.yaml")
	written := readFile(t, path)
	if o := p.run("init"); o.status != 2 || readFile(t, path) != written {
		t.Errorf("status %d: %s", o.status, o.stderr)
	}
	var config configs.Config
	testkit.Must(t, config.Load(testkit.File(t, "all.yaml", regexp.MustCompile(`(?m)^# (accept:|budgets:|  -|    )`).ReplaceAllString(written, "$1"))))
	if len(config.Gate.Accepted) != 1 || len(config.Gate.Budgets) != 2 {
		t.Errorf("the commented examples come to %+v", config.Gate)
	}
	assertContains(t, newUser(t).run("init", "--engine", "openai:http://me:hunter22@127.0.0.1:1").stderr, "has a credential")
}

// gateStep returns the script with which the composite action runs the gate.
func gateStep(t *testing.T) string {
	var action struct {
		Runs struct{ Steps []struct{ ID, Run string } }
	}
	testkit.Must(t, yaml.Unmarshal([]byte(readFile(t, "action.yml")), &action))
	for _, step := range action.Runs.Steps {
		if step.ID == "gate" {
			return step.Run
		}
	}
	t.Fatal("the action has no gate step")
	return ""
}

func TestTheActionsScriptGatesAgainstTheMergeBase(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	p, temp := newProject(t), t.TempDir()
	mergeBase := p.Git("rev-parse", "HEAD")
	target := p.Commit("Move on", nil)
	p.Git("checkout", "--quiet", mergeBase)
	p.Commit("Fail", map[string]string{"engine.sh": p.engine("false")})
	testkit.Must(t, os.Mkdir(filepath.Join(temp, "decodebench-bin"), 0o755))
	testkit.Must(t, os.Symlink(self(t), filepath.Join(temp, "decodebench-bin", "decodebench")))
	p.env = append(p.env, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+filepath.Join(temp, "output"),
		"GATE_BASE="+target+"...HEAD", "GATE_HEAD=HEAD", "GATE_CONFIG=gate.yaml", "GATE_ARGS=--runs=3\n\n--build=./build.sh && true\n")
	_, wait := p.startCommand(exec.Command("bash", "-eo", "pipefail", "-c", gateStep(t)))
	o := wait()
	folder, verdict, _ := strings.Cut(strings.TrimPrefix(readFile(t, filepath.Join(temp, "output")), "folder="), "\n")
	if o.status != 1 || verdict != "verdict=regression\n" {
		t.Fatalf("status %d, with the output %q\n%s", o.status, verdict, o.stderr)
	}
	assertContains(t, readFile(t, filepath.Join(folder, "gate.json")), `"commit": "`+mergeBase, `./build.sh \u0026\u0026 true`)
}

func TestRealActionlintPassesTheWorkflows(t *testing.T) {
	testkit.NeedEngines(t)
	p := newProject(t)
	p.ok("init")
	files := map[string]string{"action.yml": readFile(t, "action.yml"), ".github/workflows/own.yml": readFile(t, ".github/workflows/gate.yml")}
	written := readFile(t, filepath.Join(p.home, ".github/workflows/decodebench.yml"))
	files[".github/workflows/local.yml"] = strings.Replace(written, "decodebench/decodebench@main", "./", 1) // so that its inputs are checked
	files[".github/workflows/matrix.yml"] = regexp.MustCompile("(?s)```yaml\n(name: Sharded.*?)```").FindStringSubmatch(readFile(t, "docs/ci.md"))[1]
	p.Write(files)
	for _, command := range [][]string{{"actionlint"}, {"shellcheck", "--shell", "bash", testkit.File(t, "step.sh", gateStep(t))}} {
		_, wait := p.startCommand(exec.Command(testkit.Program(t, command[0]), command[1:]...))
		if o := wait(); o.status != 0 {
			t.Errorf("%s: %s%s", command[0], o.stdout, o.stderr)
		}
	}
}
