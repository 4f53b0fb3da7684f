package profile

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
)

func TestPartsAddUpAndADifferenceTurnsRound(t *testing.T) {
	testkit.Property(t, 100, func(t *rapid.T) {
		draw := func() (all tally) {
			for range rapid.IntRange(2, 5).Draw(t, "samples") {
				taken := take{steps: rapid.IntRange(1, 99).Draw(t, "steps")}
				taken.operations = rapid.MapOfN(rapid.StringMatching("[abc]"), rapid.Float64Range(0, 99), 1, 3).Draw(t, "times")
				for _, ms := range taken.operations {
					taken.wall += ms
				}
				all.takes = append(all.takes, taken)
			}
			return all
		}
		a, b := draw(), draw()
		from, to := a.series(PerStep, operationsOf), b.series(PerStep, operationsOf)
		left, back := shifts(a.series(PerStep, wallOf), b.series(PerStep, wallOf))[0].ChangeMS, shifts(to, from)
		for i, s := range shifts(from, to) {
			if left -= s.ChangeMS; s.ChangeMS != -back[i].ChangeMS || *s.LowMS != -*back[i].HighMS || *s.LowMS > s.ChangeMS {
				t.Fatalf("%+v, and back %+v", s, back[i])
			}
		}
		if math.Abs(left) > 1e-9 {
			t.Fatalf("%v ms of the step's change is in no operation", left)
		}
	})
}

func TestOnlyGrowthThatIsLargeAndClearIsNamed(t *testing.T) {
	of := func(clear, noisy, small float64) point {
		return point{10, map[string]float64{"clear": clear, "noisy": noisy, "small": small}}
	}
	all := shifts(series{of(100, 100, 100), of(100, 100, 100), of(100, 100, 100)}, series{of(190, 100, 110), of(200, 100, 110), of(210, 400, 110)})
	assertPrints(t, grew(all), "[clear]")
	if margin := *all[0].HighMS - all[0].ChangeMS; math.Abs(margin-4.303/math.Sqrt(3)) > 0.001 { // from a table of Student's t
		t.Errorf("the margin is %v", margin)
	}
	assertPrints(t, grew(shifts(series{of(100, 100, 100)}, series{of(101, 100, 100)})), "[]")
}

func TestStepsComeFromWhatTheEngineTells(t *testing.T) {
	var w window
	for range 4 {
		w.add(engine.Delivery{Tokens: 2})
	}
	counts := func(taken take) []int { return []int{taken.tokens, taken.steps} }
	assertPrints(t, counts(w.take(engine.Result{}, 0)), "[6 6]")
	assertPrints(t, counts(w.take(engine.Result{}, 3)), "[6 0]")
	assertPrints(t, counts(w.take(engine.Result{Totals: &engine.Totals{Steps: 4}, Recount: []int{9, 1, 3, 3}}, 3)), "[7 4]")
}
