package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/decodebench/decodebench/configs"
	fake "github.com/decodebench/decodebench/internal/fakeengine"
	"github.com/decodebench/decodebench/results"
)

func side(role string, commit int) results.Side {
	return results.Side{Role: role, Commit: fmt.Sprint("c", commit), Committed: time.Unix(int64(commit), 0)}
}

func taking(factor float64) fake.Behaviour {
	return fake.Healthy().Slowed(func(fake.State) float64 { return factor })
}

func only(b *Builder) Series {
	return b.Finish(results.Host{Virtualization: "kvm"}, b.Commits()).Series[0]
}

func grid(t *testing.T) configs.Config {
	return fake.Config(t, "context", "512", "draft", "0", "tokens", "8", "runs", "24")
}

// nightly sweeps each commit once, on a machine whose speed differs by 1% from night to night.
func nightly(t *testing.T, commits int, slowness func(commit int) float64) Series {
	var b Builder
	nights := rand.New(rand.NewPCG(1, 1))
	for commit := range commits {
		f := (&fake.Machine{Seed: uint64(commit), SampleNoise: 0.01}).Run(t, grid(t), nil, taking(slowness(commit)*(1+0.01*nights.NormFloat64())))
		f.Header.Sides = []results.Side{side(results.Head, commit)}
		b.Add(f)
	}
	return only(&b)
}

func TestASuddenChangeIsMarkedAtItsCommit(t *testing.T) {
	s := nightly(t, 30, func(commit int) float64 { return map[bool]float64{false: 1, true: 1.12}[commit >= 9 && commit < 21] })
	if len(s.Changes) != 2 || s.Changes[0].To != "c9" || s.Changes[1].To != "c21" || s.Changes[0].Gradual || !s.Points[9].ChangePoint ||
		s.Changes[0].Low > 1/1.12-1 || s.Changes[0].High < 1/1.12-1 || s.Changes[1].Change < 0 {
		t.Errorf("got %+v", s.Changes)
	}
}

func TestTenLossesOfOnePercentAreSeenInSweeps(t *testing.T) {
	s := nightly(t, 20, func(commit int) float64 { return math.Pow(1/0.99, float64(min(10, max(0, commit-5)))) })
	if len(s.Changes) != 1 || !s.Changes[0].Gradual || s.Changes[0].Change > -0.06 || s.Overall.High > -0.03 {
		t.Errorf("got %+v, and overall %+v", s.Changes, s.Overall)
	}
}

// The machine's speed differs by a quarter from gate to gate, which only the paired ratios are free of.
func TestTenLossesOfOnePercentAreSeenInGatesThatEachPassed(t *testing.T) {
	var b Builder
	hours := rand.New(rand.NewPCG(1, 1))
	for _, commit := range hours.Perm(10) {
		base := math.Pow(1/0.99, float64(commit)) * math.Exp(0.25*hours.NormFloat64())
		f := (&fake.Machine{Seed: uint64(commit), SampleNoise: 0.01}).Run(t, grid(t), func(*results.File) []int { return nil }, taking(base), taking(base/0.99))
		f.Header.Sides = []results.Side{side(results.Base, commit), side(results.Head, commit+1)}
		b.Add(f)
	}
	s, truth := only(&b), math.Pow(0.99, 10)-1
	if len(s.Points) != 11 || !s.Points[10].Paired || len(s.Changes) != 1 || !s.Changes[0].Gradual || s.Overall.Low > truth || s.Overall.High < truth || s.Overall.High > -0.05 {
		t.Errorf("got %+v, and overall %+v", s.Changes, s.Overall)
	}
}

func TestNoiseAloneIsRarelyMarked(t *testing.T) {
	random, marked := rand.New(rand.NewPCG(1, 1)), 0
	const series = 400
	for n := range series {
		track, ids := &track{readings: map[string][]reading{}}, []string{}
		for commit := range 2 + n%40 {
			ids = append(ids, fmt.Sprint(commit))
			track.readings[ids[commit]] = []reading{{link: link{value: 0.07 * random.NormFloat64()}}}
		}
		marked += min(1, len(changePoints(track.levels(ids, nil, results.Host{Virtualization: "kvm"}), 0.05)))
	}
	if marked > series/40 {
		t.Errorf("%d of %d series were marked", marked, series)
	}
}

func TestACommitIsReadFromTheEnginesVersion(t *testing.T) {
	for version, want := range map[string]string{"b9222-9a532ae4b": "9a532ae4b", "6191 (618575c5)": "618575c5", "0.24.0": "0.24.0", "0.9.1.dev3+g1a2b3c4d5": "1a2b3c4d5"} {
		s := results.Summary{Engines: []results.Engine{{Spec: "e", Version: version}}}
		if got, ok := commitOf(s, results.Cell{Engine: "e"}); !ok || got.ID != want {
			t.Errorf("%s gave %+v", version, got)
		}
	}
	dirty := results.Summary{Sides: []results.Side{{Role: results.Head, Commit: "abc", Modified: true}}}
	if _, ok := commitOf(dirty, results.Cell{Role: results.Head}); ok {
		t.Error("uncommitted changes were taken for their commit")
	}
}
