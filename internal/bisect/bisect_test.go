package bisect

import (
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	fake "github.com/decodebench/decodebench/internal/fakeengine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func TestSearchGivesTheNarrowestRangeThatHoldsTheCulprit(t *testing.T) {
	testkit.Property(t, 500, func(t *rapid.T) {
		n := rapid.IntRange(1, 40).Draw(t, "commits")
		culprit, broken := rapid.IntRange(0, n-1).Draw(t, "culprit"), rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 6).Draw(t, "broken")
		var tried []int
		first, last, _ := search(n, func(i int) (Outcome, error) {
			if slices.Contains(tried, i) || i == n-1 {
				t.Fatalf("%d is tried again", i)
			}
			if tried = append(tried, i); slices.Contains(broken, i) {
				return []Outcome{Broken, Undecided}[i%2], nil
			}
			return map[bool]Outcome{false: Good, true: Bad}[i >= culprit], nil
		})
		wantFirst, wantLast := culprit, culprit
		for slices.Contains(broken, wantFirst-1) {
			wantFirst--
		}
		for wantLast < n-1 && slices.Contains(broken, wantLast) {
			wantLast++
		}
		if first != wantFirst || last != wantLast || len(tried) > bits.Len(uint(n))+2*len(broken) {
			t.Fatalf("%d to %d after %v; want %d to %d", first, last, tried, wantFirst, wantLast)
		}
	})
}

func TestOnlyWhatRegressedIsMeasuredAgain(t *testing.T) {
	judge := func(config configs.Config, head fake.Behaviour) compare.Comparison {
		undecided := func(f *results.File) []int { return compare.Within(f, config.Gate).Undecided() }
		return compare.Within(fake.Noisy(1).Run(t, config, undecided, fake.Healthy(), head), config.Gate)
	}
	slowed := func(factor float64, when func(fake.State) bool) fake.Behaviour {
		return fake.Healthy().Slowed(func(s fake.State) float64 { return map[bool]float64{false: 1, true: factor}[when(s)] })
	}
	oneCell := func(s fake.State) bool { return s.Prompt == 2<<10 && s.Draft == 3 && s.KVType == "q8_0" }
	moreKV := fake.Healthy()
	moreKV.KVPerToken *= 2
	for name, c := range map[string]struct {
		bad, slightlyWorse fake.Behaviour
		contexts           int
	}{
		"one cell":   {slowed(1.4, oneCell), slowed(1.08, oneCell), 1},
		"allocation": {slowed(2, func(s fake.State) bool { return s.Context > 4<<10 }), fake.Healthy(), 1},
		"kv":         {moreKV, fake.Healthy(), 1},
		"after long": {slowed(2, func(s fake.State) bool { return s.Longest > 4<<10 && s.Prompt == 512 }), fake.Healthy(), 3},
	} {
		config := fake.Config(t, "kv-type", "f16,q8_0", "tokens", "32", "budget", "1h")
		whole := judge(config, c.bad)
		narrowed := narrow(config, whole, whole.Worst())
		if len(narrowed.Contexts) != c.contexts || len(narrowed.Drafts)*len(narrowed.KVTypes) != 1 {
			t.Errorf("%s: narrowed to %+v", name, narrowed)
		}
		for want, build := range map[Outcome]fake.Behaviour{Bad: c.bad, Good: c.slightlyWorse} {
			if found, ok := find(judge(narrowed, build), whole.Worst()); !ok || outcomeOf(found, whole.Worst()) != want {
				t.Errorf("%s: want %s: %s", name, want, found.Explanation)
			}
		}
	}
}
