package compare

import (
	"fmt"
	"testing"

	fake "github.com/decodebench/decodebench/internal/fakeengine"
)

// A build compared with itself cannot show this fault: a gate that reused its seeds would take the
// luck of a few texts for a change in acceptance.
func TestSidesThatWriteDifferentTextAreNoRegression(t *testing.T) {
	other, passes := changed(fake.Healthy(), func(b *fake.Behaviour) { b.Rounding = 1 }), 0
	const gates = 30
	for seed := range uint64(gates) {
		c, _ := gate(t, fake.Noisy(seed), fake.Config(t, "context", "512,2k", "draft", "3", "tokens", "64", "seed", fmt.Sprint(seed), "budget", "10m"), fake.Healthy(), other)
		if c.Verdict == Regression || *c.Changes[0].TokensPerStepChange == 0 {
			t.Errorf("seed %d: %s: %s", seed, c.Verdict, c.Summary)
		} else if c.Verdict == Pass {
			passes++
		}
	}
	if passes < gates*9/10 {
		t.Errorf("only %d of %d passed", passes, gates)
	}
}
