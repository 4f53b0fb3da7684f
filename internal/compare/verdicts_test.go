package compare

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	fake "github.com/decodebench/decodebench/internal/fakeengine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func at8k(s fake.State) bool { return s.Prompt >= 8<<10 }

func failingAt8k(cause error) fake.Behaviour {
	return changed(fake.Healthy(), func(b *fake.Behaviour) {
		b.Fail = func(s fake.State) error { return map[bool]error{true: cause}[at8k(s)] }
	})
}

func TestCellsThatStopWorking(t *testing.T) {
	healthy, crashes, refuses := fake.Healthy(), failingAt8k(errors.New("it crashed")), failingAt8k(engine.Unsupported("too long"))
	for _, c := range []struct {
		base, head fake.Behaviour
		want       Verdict
		summary    string
	}{
		{healthy, crashes, Regression, "8k, draft 3: it worked on the base and fails on the head. It crashed."},
		{healthy, refuses, Regression, "fails on the head. Too long."},
		{healthy, changed(healthy, func(b *fake.Behaviour) { b.NoDrafts = true }), Regression, "512, draft 3: speculation stopped"},
		{crashes, healthy, Pass, "it works on the head, and did not on the base"},
		{crashes, crashes, Inconclusive, "it fails on both sides"},
		{refuses, refuses, Pass, "No regression"},
	} {
		got, file := gate(t, &fake.Machine{}, fake.Config(t, "context", "512,8k", "draft", "3"), c.base, c.head)
		if assertContains(t, got.Summary, c.summary); got.Verdict != c.want || file.Rounds() > leastLaunches {
			t.Errorf("%s in %d rounds: %s", got.Verdict, file.Rounds(), got.Summary)
		}
	}
}

func TestABaseThatNeverRunsIsNoVerdict(t *testing.T) {
	c, _ := gate(t, &fake.Machine{}, fake.Config(t, "context", "8k"), failingAt8k(errors.New("no such model")), fake.Healthy())
	if err := c.Err(); err == nil || !strings.Contains(err.Error(), "no cell of the base was measured. No such model.") {
		t.Errorf("got %v", err)
	}
}

func TestSamplingGoesToTheUndecidedCells(t *testing.T) {
	nearThreshold := slowedWhen(1/0.951, at8k)
	c, file := gate(t, fake.Noisy(2), fake.Config(t, "draft", "0", "budget", "5m"), fake.Healthy(), nearThreshold)
	short, long := c.Changes[0], c.Changes[2]
	if c.Verdict != Inconclusive || file.End.Reason != results.EndedBudget || short.Verdict != Pass || long.Launches < 2*short.Launches || *c.Seconds > 303 {
		t.Errorf("%s after %v s, with %d launches at 512 and %d at 8k", c.Verdict, *c.Seconds, short.Launches, long.Launches)
	}
}

func TestAnInconclusiveRunSaysWhatItWouldTake(t *testing.T) {
	noisy := func() *fake.Machine { return &fake.Machine{Seed: 1, LaunchNoise: 0.06} }
	settings := []string{"context", "512", "draft", "0", "budget"}
	c, _ := gate(t, noisy(), fake.Config(t, append(settings, "25s")...), fake.Healthy(), fake.Healthy())
	speed := c.Changes[0]
	if c.Verdict != Inconclusive || speed.Detectable == nil || *speed.Detectable < 0.1 || speed.SecondsNeeded == nil || *speed.SecondsNeeded <= *c.Seconds {
		t.Fatalf("%s: %s", c.Verdict, c.Summary)
	}
	assertContains(t, c.Summary, "The smallest loss that this run could have shown is", "A verdict would need about")
	c, _ = gate(t, &fake.Machine{Seed: 1, LaunchNoise: 0.4}, fake.Config(t, "context", "512", "draft", "0", "runs", "2"), fake.Healthy(), fake.Healthy())
	assertContains(t, c.Summary, "This run was too short to show any likely loss.")
	if c, _ = gate(t, noisy(), fake.Config(t, append(settings, "1h")...), fake.Healthy(), fake.Healthy()); c.Verdict != Pass {
		t.Errorf("with time enough: %s", c.Summary)
	}
}

func TestABudgetThatCannotBeEnough(t *testing.T) {
	for budget, warnings := range map[string]int{"12s": 1, "60s": 1, "10m": 0} {
		m := &fake.Machine{}
		c, _ := gate(t, m, fake.Config(t, "budget", budget), fake.Healthy(), fake.Healthy())
		if want := []Verdict{Pass, Inconclusive}[warnings]; len(m.Warnings) != warnings || c.Verdict != want {
			t.Errorf("%s: %s, %q: %s", budget, c.Verdict, m.Warnings, c.Summary)
		}
	}
}

func TestTheDefaultBudgetGrowsWithTheCostOfALaunch(t *testing.T) {
	slow := slowedWhen(50, func(fake.State) bool { return true })
	if c, _ := gate(t, fake.Noisy(1), fake.Config(t), slow, slow); c.Verdict != Pass || *c.Seconds < 3600 {
		t.Errorf("%s after %v s", c.Verdict, *c.Seconds)
	}
}

func TestLaunchesAlternateWhereBothDoNotFit(t *testing.T) {
	for _, c := range []struct {
		memory    int64
		alternate string
		alive     int
		method    string
	}{{100, "false", 2, Interleaved}, {2, "false", 1, Alternated}, {100, "true", 1, Alternated}} {
		m := fake.Noisy(1)
		m.Memory = c.memory
		got, _ := gate(t, m, fake.Config(t, "draft", "0", "alternate", c.alternate, "budget", "1h"), fake.Healthy(), slowedWhen(1/0.9, at8k))
		if m.MostAlive != c.alive || got.Method != c.method || !slices.Equal(found(got, Regression), []string{"decode_tps 8k/0 steeper", "context_cost 8k/0"}) {
			t.Errorf("%+v: %d alive, %s, %q", c, m.MostAlive, got.Method, found(got, Regression))
		}
	}
}

func TestThresholdsAndAcceptedLosses(t *testing.T) {
	head := changed(slowedWhen(1.4, at8k), func(b *fake.Behaviour) { b.KVPerToken = 1100 })
	_, file := gate(t, &fake.Machine{}, fake.Config(t, "draft", "0"), fake.Healthy(), head)
	all := []string{"decode_tps 8k/0 steeper", "kv_allocated_bytes 8k/0", "context_cost 8k/0"}
	for setting, want := range map[[2]string][]string{
		{"threshold", "5%"}:  all,
		{"threshold", "40%"}: all[1:2],
		{"threshold", "kv_allocated_bytes=11%,context_cost=400%"}: all[:1],
		{"accept", "context=4k..; loss=28%; reason=r"}:            all[1:2],
		{"accept", "context=8k; loss=15%; reason=r"}:              all[:2],
		{"accept", "context=512..2k; reason=r"}:                   all,
		{"accept", "draft=3; reason=r"}:                           all,
		{"accept", "metric=kv_allocated_bytes; reason=r"}:         {all[0], all[2]},
	} {
		if got := found(Within(file, fake.Config(t, setting[:]...).Gate), Regression); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", setting, got, want)
		}
	}
	accepting := func(rule string) Comparison {
		return Within(file, fake.Config(t, "threshold", "kv_allocated_bytes=50%", "accept", rule).Gate)
	}
	c := accepting("context=8k; reason=exact attention")
	if assertContains(t, c.Summary, "29% slower", "Accepted: exact attention."); c.Verdict != Pass || strings.Contains(strings.Join(c.Notes, ""), "not seen") {
		t.Errorf("%s, %q", c.Verdict, c.Notes)
	}
	assertContains(t, strings.Join(accepting("context=512; reason=old").Notes, ""), `The accepted loss "old" is not seen`)
}

func TestVerdictsAgreeWithTheirIntervals(t *testing.T) {
	outer := t
	testkit.Property(t, 25, func(t *rapid.T) {
		m := &fake.Machine{Seed: rapid.Uint64().Draw(t, "seed"), SampleNoise: 0.1, LaunchNoise: rapid.Float64Range(0, 0.05).Draw(t, "noise")}
		head := slowedWhen(rapid.Float64Range(0.8, 1.3).Draw(t, "factor"), at8k)
		c, file := gate(outer, m, fake.Config(outer, "context", "512,8k", "draft", "3", "tokens", "16", "budget", "30s"), fake.Healthy(), head)
		for i, cell := range file.Header.Cells {
			file.Header.Cells[i].Role = map[string]string{results.Base: results.Head, results.Head: results.Base}[cell.Role]
		}
		swapped, worst := Within(file, configs.Gate{}), Pass
		for i, change := range c.Changes {
			if worst = worse(worst, change.Verdict); change.Metric != configs.Speed {
				continue
			}
			near := func(a, b float64) bool { return max(a-b, b-a) < 1e-9 }
			if (change.Verdict == Pass) != (*change.Low > -0.05) || change.Verdict == Regression && (*change.High >= 0 || *change.Change > -0.05) ||
				!near((1+*change.Change)*(1+*change.StepTimeChange), 1+*change.TokensPerStepChange) || !near((1+*change.Low)*(1+*swapped.Changes[i].High), 1) {
				t.Fatalf("%s at %v (%v to %v)", change.Verdict, *change.Change, *change.Low, *change.High)
			}
		}
		if c.Verdict != worst {
			t.Fatalf("the verdict is %s, and the worst change %s", c.Verdict, worst)
		}
	})
}

func TestAShorterLastLaunchOfAFixedNumberOfRunsCounts(t *testing.T) {
	for _, runs := range []string{"4", "5", "8"} {
		c, file := gate(t, &fake.Machine{Seed: 1}, fake.Config(t, "context", "512", "draft", "0", "runs", runs), fake.Healthy(), fake.Healthy())
		if got := c.Changes[0].Launches; got != 3 || file.Rounds() != 3 {
			t.Errorf("%s runs: %d launches of %d were judged", runs, got, file.Rounds())
		}
	}
}
