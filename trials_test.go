package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/bisect"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/testkit"
)

// These benchmarks put the gate on trial with real engines. They take over an hour, on an idle machine.

// A scratch is a clone of this repository, in which faults are committed.
type scratch struct {
	*user
	repository *testkit.Repository
}

func newScratch(b *testing.B) scratch {
	testkit.NeedEngines(b)
	source, err := os.Getwd()
	testkit.Must(b, err)
	u := newUser(b)
	repository := testkit.NewRepository(b, filepath.Join(u.home, "clone"))
	repository.Git("fetch", "--quiet", "--update-shallow", source, "HEAD")
	repository.Git("reset", "--quiet", "--hard", "FETCH_HEAD")
	goEnv, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOENV").Output()
	testkit.Must(b, err)
	var caches map[string]string
	testkit.Must(b, json.Unmarshal(goEnv, &caches))
	for name, value := range caches {
		u.env = append(u.env, name+"="+value)
	}
	u.home = repository.Dir
	return scratch{u, repository}
}

// edit commits a change to the built-in engine.
func (s scratch) edit(subject, file, old, replacement string) (commit string) {
	path := "engine/native/" + file
	text := readFile(s.t, filepath.Join(s.home, path))
	if !strings.Contains(text, old) {
		s.t.Fatalf("%s no longer has %q; give the trial another place for its fault", path, old)
	}
	return s.repository.Commit(subject, map[string]string{path: strings.Replace(text, old, replacement, 1)})
}

// slowDown makes each step from 8k on work for a ninth longer, which costs a tenth of its speed.
func (s scratch) slowDown() (commit string) {
	const endOfStep = "\t\ttook = time.Since(start)\n"
	s.repository.Write(map[string]string{"engine/native/waste.go": `package native

import "time"

// A waste is work until a time. Every thread has a part, or one would sleep, and its waking cost more.
type waste struct{ until time.Time }

func (w *waste) Do(int, int) {
	for time.Now().Before(w.until) {
	}
}

func (s *session) waste(stepStart time.Time) {
	s.workers.Run(s.workers.Size(), &waste{stepStart.Add(time.Since(stepStart) * 10 / 9)})
}
`})
	return s.edit("Waste time at long context", "generate.go", endOfStep, "\t\tif len(s.resident) >= 8192 {\n\t\t\ts.waste(start.Add(took))\n\t\t}\n"+endOfStep)
}

func (s scratch) otherText() (commit string) {
	return s.edit("Draw other random numbers", "generate.go", "\tchoose, err := s.newSampler(", "\trequest.Seed ^= 0x5bd1e995\n\tchoose, err := s.newSampler(")
}

// gates runs the gate so many times, each on other text, and counts the verdicts.
func (s scratch) gates(b *testing.B, runs int, args ...string) (all []compare.Comparison, verdicts map[compare.Verdict]int) {
	verdicts, seconds := map[compare.Verdict]int{}, 0.0
	for run := range runs {
		c, _ := s.comparison(slices.Concat([]string{"gate", "--budget", "2m", "--seed", fmt.Sprint(run + 1)}, args)...)
		var changes []string
		for _, change := range c.Changes {
			if change.Metric == configs.Speed && change.Change != nil {
				changes = append(changes, fmt.Sprintf("%+.1f%%", 100**change.Change))
			}
		}
		fmt.Printf("run %d: %s in %.0f s, %s: %v %s\n", run+1, c.Verdict, *c.Seconds, c.Method, changes, c.Summary)
		all, seconds = append(all, c), seconds+*c.Seconds
		verdicts[c.Verdict]++
	}
	for _, verdict := range []compare.Verdict{compare.Pass, compare.Inconclusive, compare.Regression} {
		b.ReportMetric(float64(verdicts[verdict]), string(verdict))
	}
	b.ReportMetric(seconds/float64(runs), "s/gate")
	return all, verdicts
}

func BenchmarkGateSameBuild(b *testing.B) {
	s := newScratch(b)
	for b.Loop() {
		if _, verdicts := s.gates(b, 20, "HEAD", "HEAD"); verdicts[compare.Regression] > 0 || verdicts[compare.Pass] < 17 {
			b.Errorf("got %v; the target is no regression, and 17 passes", verdicts)
		}
	}
}

func BenchmarkGateOtherText(b *testing.B) {
	for _, alternate := range []string{"--alternate=false", "--alternate=true"} {
		b.Run(alternate[2:], func(b *testing.B) {
			s := newScratch(b)
			s.otherText()
			for b.Loop() {
				all, verdicts := s.gates(b, 10, "HEAD~1", "HEAD", alternate)
				if !slices.ContainsFunc(all[0].Changes, func(c compare.Change) bool { return c.Metric == configs.Acceptance && *c.Base != *c.Head }) {
					b.Error("the sides wrote the same text")
				}
				if verdicts[compare.Regression] > 0 {
					b.Errorf("got %v; the target is no regression", verdicts)
				}
			}
		})
	}
}

func BenchmarkGateSlowdown(b *testing.B) {
	s := newScratch(b)
	s.slowDown()
	for b.Loop() {
		all, _ := s.gates(b, 20, "HEAD~1", "HEAD", "--context", "512,2k,8k,16k")
		right := 0
		for _, c := range all {
			var named []int
			for _, change := range c.Changes {
				if change.Verdict == compare.Regression {
					named = append(named, change.Context)
				}
			}
			if slices.Sort(named); slices.Equal(slices.Compact(named), []int{8 << 10, 16 << 10}) {
				right++
			}
		}
		if b.ReportMetric(float64(right), "right-contexts"); right < 18 {
			b.Errorf("%d runs named 8k and 16k and no other; the target is 18", right)
		}
	}
}

func BenchmarkGateBisect(b *testing.B) {
	s := newScratch(b)
	var culprit string
	for n := 1; n <= 16; n++ {
		switch subject := fmt.Sprint("Commit ", n); n {
		case 8: // the first that is tried
			s.repository.Commit(subject, map[string]string{"engine/native/extra.go": "package native\n\nfunc broken( {\n"})
		case 11:
			culprit = s.slowDown()
		default:
			s.repository.Commit(subject, map[string]string{"engine/native/extra.go": fmt.Sprintf("package native\n\n// Extra makes each build differ.\nvar Extra = %d\n", n)})
		}
	}
	for b.Loop() {
		var r bisect.Result
		o := s.run("bisect", "HEAD~16", "HEAD", "--budget", "2m", "--format", "json")
		if err := json.Unmarshal([]byte(o.stdout), &r); err != nil {
			b.Fatal(o.stderr)
		}
		for _, step := range r.Steps {
			fmt.Printf("%s is %s: %s\n", step.Subject, step.Outcome, step.Detail)
		}
		if r.FirstBad == nil || r.FirstBad.Commit != culprit || !slices.ContainsFunc(r.Steps, func(s bisect.Step) bool { return s.Outcome == bisect.Broken }) {
			b.Errorf("%s The culprit is %s.", r.Summary, culprit)
		}
		b.ReportMetric(float64(len(r.Steps)), "steps")
	}
}

func BenchmarkGateFlashAttention(b *testing.B) {
	testkit.NeedEngines(b)
	server := testkit.Program(b, "llama-server")
	for b.Loop() {
		c, _ := newUser(b).comparison("gate", "llamacpp:"+server+" -fa off", "llamacpp:"+server+" -fa on", "--draft", "0")
		for _, change := range c.Changes {
			if change.Metric != configs.Speed {
				continue
			}
			fmt.Printf("%s, %+.1f%% (%+.1f%% to %+.1f%%) in %d launches: %s\n", change.Verdict, 100**change.Change, 100**change.Low, 100**change.High, change.Launches, change.Explanation)
			if change.Context == 8<<10 && change.Verdict == compare.Inconclusive {
				b.Error("the gate could not tell at 8k")
			}
		}
		b.ReportMetric(*c.Seconds, "s/gate")
	}
}
