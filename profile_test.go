package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/internal/pacedserver"
	"github.com/decodebench/decodebench/internal/profile"
	"github.com/decodebench/decodebench/internal/testkit"
)

func (u *user) profile(args ...string) (r profile.Report) {
	u.t.Helper()
	testkit.Must(u.t, json.Unmarshal([]byte(u.ok(slices.Concat([]string{"profile", "--format", "json"}, args)...)), &r))
	return r
}

func (u *user) openProfile(path string) *pprof.Profile {
	u.t.Helper()
	p, err := pprof.ParseData([]byte(readFile(u.t, filepath.Join(u.home, path))))
	testkit.Must(u.t, err)
	return p
}

// engineAlone is a main package that links faster than the whole program.
const engineAlone = `package main

import (
	"context"
	"os"

	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/protocol"
)

func main() { (&protocol.Server{Launcher: native.Launcher{}}).Serve(context.Background(), os.Stdin, os.Stdout) }
`

// plantedWork takes a few milliseconds at a context of 512, many times a whole step of the embedded model.
const plantedWork = `
var plantedSum uint64

//go:noinline
func plantedWork(context int) {
	x := plantedSum
	for range 16 * context * context {
		x = x*x + 3
	}
	plantedSum = x
}
`

// plantedEngine builds the built-in engine with extra work in attention, and returns its spec.
func plantedEngine(t *testing.T) string {
	const path, anchor = "engine/native/internal/model/model.go", "s.pool.Meter.Enter(b.mixer.operation())"
	source := readFile(t, path)
	if strings.Count(source, anchor) != 1 {
		t.Fatalf("%s no longer has the line %s; plant the work after whatever enters attention now", path, anchor)
	}
	source = strings.Replace(source, anchor, anchor+"\nif b.mixer.operation() == meter.Attention { plantedWork(s.Len()) }", 1) + plantedWork
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{
		path: testkit.File(t, "model.go", source), "main.go": testkit.File(t, "main.go", engineAlone),
	}})
	testkit.Must(t, err)
	program := filepath.Join(t.TempDir(), "planted.exe")
	if out, err := exec.Command("go", "build", "-overlay", testkit.File(t, "overlay.json", string(overlay)), "-buildvcs=false", "-ldflags=-w", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return fmt.Sprintf("stdio:'%s'", program)
}

// Attention grows with context in any build, so the planted work must also be what tells two builds apart.
// With one sample there is no interval for a busy machine to widen.
func TestProfileNamesWorkPlantedInAttention(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	planted := plantedEngine(t)
	c, o := u.comparison("gate", "native", planted, "--profile", "--context", "512", "--draft", "0", "--tokens", "16", "--runs", "24", "--threads", "1")
	if o.status != 1 || c.Profile == nil || !strings.Contains(c.Notes[0], "What grew: attention") {
		t.Errorf("the gate has status %d and the notes %q", o.status, c.Notes)
	}
	r := u.profile("native", planted, "--context", "64,512", "--tokens", "32", "--runs", "1", "--threads", "1")
	for _, pair := range [][2]string{{"base, 512, draft 0", "head, 512, draft 0"}, {"head, 64, draft 0", "head, 512, draft 0"}} {
		i := slices.IndexFunc(r.Differences, func(d profile.Difference) bool { return d.From == pair[0] && d.To == pair[1] })
		if i < 0 {
			t.Fatalf("%q is not among %+v", pair, r.Differences)
		}
		if d := r.Differences[i]; len(d.Grew) == 0 || len(d.Functions) == 0 || d.Grew[0] != "attention" || !strings.HasSuffix(d.Functions[0].Name, "model.plantedWork") {
			t.Errorf("got %+v", d)
		}
	}
	labels := map[string]bool{}
	for _, s := range u.openProfile(r.CPUFile).Sample {
		if strings.HasSuffix(s.Location[0].Line[0].Function.Name, "plantedWork") { // a prefill's would have no phase
			labels[fmt.Sprint(s.Label["side"], s.NumLabel["draft"], s.Label["phase"], s.Label["operation"])] = true
		}
	}
	if len(labels) != 1 || !labels["[head] [0] [verify] [attention]"] {
		t.Errorf("the planted work has the labels %v", labels)
	}
	if heap := u.openProfile(r.Cells[0].HeapFile); len(heap.Sample) == 0 || heap.PeriodType.Unit != "bytes" {
		t.Errorf("the heap profile is %v", heap)
	}
}

func TestProfileServesAFlameGraphUntilInterrupted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	t.Parallel()
	u := newUser(t)
	cmd := exec.Command(self(t), "profile", "--context", "128", "--tokens", "400", "--runs", "1", "--threads", "1", "--http", ":0")
	var stdout strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout = u.home, u.env, &stdout
	stderr, err := cmd.StderrPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	defer cmd.Process.Kill()
	var told, url string
	for lines := bufio.NewScanner(stderr); url == "" && lines.Scan(); {
		told += lines.Text() + "\n"
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(told)
	}
	reply, err := http.Get(url)
	if err != nil {
		t.Fatalf("%v\n%s", err, told)
	}
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	testkit.Must(t, err)
	assertContains(t, reply.Request.URL.Path+string(page), "/flamegraph", "128, draft 0", "engine/native")
	testkit.Must(t, cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	assertContains(t, stdout.String(), "Time by operation", "attention", "cpu.pprof")
}

func TestProfileRefusals(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(pacedserver.Server{})
	defer server.Close()
	stored, err := filepath.Abs("results/testdata/v1.jsonl")
	testkit.Must(t, err)
	u := newUser(t)
	for want, args := range map[string][]string{
		"at most a base and a head": {"native", "native", "native"},
		"holds no profile":          {stored},
		"for profile, choose from":  {"--format", "svg"},
		"--build is for":            {"--build", "true"},
		"--engine is for":           {"native", "--engine", "native"},
		"is not an address":         {"--http", "nowhere"},
		"choose another port":       {"--http", server.Listener.Addr().String()},
		"have decodebench start it": {"openai:" + server.URL},
		"one whole run":             {"--config", testkit.File(t, "c.yaml", "shard: 1/2")},
	} {
		if o := u.run(append([]string{"profile"}, args...)...); o.status != 2 || o.stdout != "" || !strings.Contains(o.stderr, want) {
			t.Errorf("%q: %+v", args, o)
		}
	}
}

func TestRealLlamaServersProfileShowsItsGGMLFunctions(t *testing.T) {
	testkit.Program(t, "llama-server")
	if runtime.GOOS != "linux" {
		t.Skip("perf is for Linux")
	}
	testkit.Program(t, "perf")
	u := newUser(t)
	// The shell stays as the server's parent, as Ollama does its runner's.
	script := testkit.File(t, "parent.sh", "llama-server \"$@\"\nexit\n")
	r := u.profile("llamacpp:sh '"+script+"'", "--context", "512", "--tokens", "200", "--runs", "1", "--threads", "1")
	c := r.Cells[0]
	ggml := slices.DeleteFunc(slices.Clone(c.Functions), func(f profile.Time) bool { return !strings.Contains(f.Name, "ggml_") })
	if c.CPUSource != profile.FromPerf || c.CPUMS == nil || profile.Total(ggml) < *c.CPUMS/3 {
		t.Errorf("cell %+v", c)
	}
	assertContains(t, u.openProfile(r.CPUFile).String(), "ggml_vec_dot_q8_0_q8_0", "libggml-cpu", "context:[512 tokens]")
}
