package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/compare"

	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// asProgram makes the test binary be decodebench, so that the tests run it as a user does.
const asProgram = "DECODEBENCH_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asServer {
		serve(os.Args[2], os.Args[3])
	}
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A user has a home folder, and works in it.
type user struct {
	t    testing.TB
	home string
	env  []string
}

func newUser(t testing.TB) *user {
	home := t.TempDir()
	return &user{t, home, append(os.Environ(), asProgram+"=1", "HOME="+home, "USERPROFILE="+home, "DECODEBENCH_CACHE="+home, "GITHUB_STEP_SUMMARY=")}
}

func self(t testing.TB) string {
	path, err := os.Executable()
	testkit.Must(t, err)
	return path
}

type outcome struct {
	status         int
	stdout, stderr string
	cpu            time.Duration // of decodebench and the children that it reaped
}

// start runs decodebench. wait returns once it has ended.
func (u *user) start(args ...string) (process *os.Process, wait func() outcome) {
	return u.startCommand(exec.Command(self(u.t), args...))
}

func (u *user) startCommand(cmd *exec.Cmd) (process *os.Process, wait func() outcome) {
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.home, u.env, &stdout, &stderr
	testkit.Must(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process, func() outcome {
		_ = cmd.Wait()
		return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	}
}

func (u *user) run(args ...string) outcome {
	_, wait := u.start(args...)
	return wait()
}

// ok runs a command that must succeed, and returns its output.
func (u *user) ok(args ...string) string {
	u.t.Helper()
	o := u.run(args...)
	if o.status != 0 {
		u.t.Fatalf("decodebench %v: status %d\n%s", args, o.status, o.stderr)
	}
	return o.stdout
}

// summary runs a command that must succeed, in JSON.
func (u *user) summary(args ...string) (s results.Summary) {
	u.t.Helper()
	testkit.Must(u.t, json.Unmarshal([]byte(u.ok(append(args, "--format", "json")...)), &s))
	return s
}

// comparison runs a command that must print a verdict, in JSON.
func (u *user) comparison(args ...string) (c compare.Comparison, o outcome) {
	u.t.Helper()
	o = u.run(append(args, "--format", "json")...)
	if err := json.Unmarshal([]byte(o.stdout), &c); err != nil {
		u.t.Fatalf("decodebench %v: status %d, %v\n%s", args, o.status, err, o.stderr)
	}
	return c, o
}

// smallSweep returns the arguments of a sweep that takes a moment, but for those that more overrides.
func smallSweep(more ...string) []string {
	args := []string{"sweep"}
	for flag := range slices.Chunk(strings.Fields("--context 128,256 --draft 0,2 --tokens 24 --runs 3 --threads 1"), 2) {
		if !slices.Contains(more, flag[0]) {
			args = append(args, flag...)
		}
	}
	return append(args, more...)
}

func assertContains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(data)
}
