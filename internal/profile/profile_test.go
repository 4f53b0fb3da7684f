package profile

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func spec(t *testing.T, quirks string) string {
	self, err := os.Executable()
	testkit.Must(t, err)
	return fmt.Sprintf("stdio:'%s' %s %s", self, asEngine, quirks)
}

// newSession works in an empty folder, with no perf. Its settings are pairs of key and value.
func newSession(t *testing.T, settings ...string) gate.Session {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", t.TempDir())
	t.Setenv("DECODEBENCH_CACHE", t.TempDir())
	s := gate.Session{Config: Defaults(), Notify: progress.Reporter{Out: t.Output()}}
	for pair := range slices.Chunk(append([]string{"context", "128,512", "tokens", "9", "runs", "2", "threads", "2"}, settings...), 2) {
		testkit.Must(t, s.Config.Set(pair[0], pair[1]))
	}
	return s
}

func open(t *testing.T, path string) *pprof.Profile {
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	p, err := pprof.ParseData(data)
	testkit.Must(t, err)
	return p
}

func assertPrints(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func changes(shifts []Shift) (all []string) {
	for _, s := range shifts {
		all = append(all, fmt.Sprintf("%s %+.3f", s.Name, s.ChangeMS))
	}
	return all
}

func TestFiguresAndFilesAreOfOneStep(t *testing.T) {
	r, err := Run(t.Context(), newSession(t, "engine", spec(t, ""), "draft", "0,3"))
	testkit.Must(t, err)
	deep := r.Cells[3]
	assertPrints(t, []any{deep.Label, *deep.TokensPerStep, *deep.CPUMS, *deep.CPUSamples, deep.CPUSource}, "[512, draft 3 4 16 640 engine]")
	assertPrints(t, []any{r.Cells[0].Operations, r.Cells[0].Phases, r.Cells[0].Functions}, "[[{feed-forward 4} {attention 1}] [{verify 3} {draft 2}] [{multiply 8} {attend 2}]]")

	var pairs []string
	for _, d := range r.Differences {
		pairs = append(pairs, fmt.Sprint(d.Axis, " ", d.FromCell, d.ToCell, d.Grew))
	}
	assertPrints(t, pairs, "[draft 2 4 [] draft 1 3 [] context 1 2 [attention] context 3 4 [attention]]")
	growth := r.Differences[2]
	assertPrints(t, changes(slices.Concat(growth.Operations, growth.Functions)), "[attention +3.000 feed-forward +0.000 attend +6.000 multiply +0.000]")

	inDiff, byLabel := map[string]int64{}, map[string]int64{}
	for _, s := range open(t, growth.File).Sample {
		inDiff[s.Location[0].Line[0].Function.Name] += s.Value[0]
	}
	assertPrints(t, inDiff, "map[attend:6000000 multiply:0]")
	for _, s := range open(t, r.CPUFile).Sample {
		byLabel[fmt.Sprint(s.NumLabel["context"], s.NumLabel["draft"], s.Label["kv_type"])] += s.Value[timeValue] / 1e6
	}
	if want := map[string]int64{"[128] [0] [f16]": 160, "[512] [0] [f16]": 256, "[128] [3] [f16]": 40, "[512] [3] [f16]": 64}; !maps.Equal(byLabel, want) {
		t.Errorf("milliseconds by label: %v", byLabel)
	}
	assertPrints(t, open(t, deep.HeapFile).Sample[0].Label["cell"], "[512, draft 3]")
}

func TestWhatAnEngineLeavesOutIsUnknownWithARemedy(t *testing.T) {
	s := newSession(t, "context", "128", "runs", "1")
	s.Config.Engines = []string{spec(t, "garbled"), spec(t, "negative"), spec(t, "silent")}
	r, err := Run(t.Context(), s)
	testkit.Must(t, err)
	for i, want := range []struct{ parts, warning string }{{"ok 2 0", "in pprof's format"}, {"ok 0 2", "one is negative"}, {"unsupported 0 0", "no CPU profile: perf is"}} {
		c := r.Cells[i]
		assertPrints(t, fmt.Sprint(c.Status, " ", len(c.Operations), len(c.Functions)), want.parts)
		if !strings.Contains(fmt.Sprint(c.Warnings), want.warning) || (c.CPUMS == nil) != (c.Unknown["cpu_ms"] != "") {
			t.Errorf("cell %+v", c)
		}
	}
	if d := r.Differences; len(d) != 1 || d[0].Axis != "engine" || d[0].Operations != nil || d[0].Functions != nil || d[0].File != "" {
		t.Errorf("differences %+v", d)
	}
}

func TestExplainProfilesOneCellOnBothSides(t *testing.T) {
	s := newSession(t, "draft", "0,3", "kv-type", "f16,q8_0", "budget", "1ms")
	head := spec(t, "slow")
	cell := results.Cell{
		Role: results.Head, Engine: redact.Text(head), Model: "decodebench-4m", Backend: "cpu", Workload: "code",
		Context: 512, Draft: 3, Drafter: "mtp", KVType: "q8_0", Threads: 2, AllocatedContext: 600,
	}
	d, err := Explain(t.Context(), s, gate.Side{Name: spec(t, "")}, gate.Side{Name: head}, cell)
	testkit.Must(t, err)
	assertPrints(t, []any{d.From, d.To, d.Grew, changes(d.Functions)}, "[base, 512, draft 3 head, 512, draft 3 [feed-forward] [multiply +12.000 attend +0.000]]")
	for _, sample := range open(t, d.File).Sample {
		assertPrints(t, sample.Label["kv_type"], "[q8_0]")
	}
}

func TestNothingIsOverwrittenOrLeftEmpty(t *testing.T) {
	kept := testkit.File(t, "cpu.pprof", "mine")
	for _, out := range []string{kept, filepath.Dir(kept), filepath.Join(kept, "under")} {
		if _, err := Run(t.Context(), newSession(t, "engine", spec(t, ""), "out", out)); err == nil || !strings.Contains(err.Error(), "another --out") {
			t.Errorf("%s: got %v", out, err)
		}
	}
	_, err := Run(t.Context(), newSession(t, "engine", spec(t, "silent"), "out", "new", "context", "128"))
	if _, statErr := os.Stat("new"); statErr == nil || err == nil || !strings.Contains(err.Error(), "no cell was profiled. There is no CPU profile: perf") {
		t.Errorf("got %v, and %v", err, statErr)
	}
}
