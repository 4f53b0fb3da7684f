package openai

import (
	"testing"

	"github.com/decodebench/decodebench/engine"
)

func TestDepthIsKnownOnlyWhenProved(t *testing.T) {
	for name, c := range map[string]struct {
		totals *engine.Totals
		want   int
	}{
		"no timings":       {nil, engine.UnknownCount},
		"one token":        {&engine.Totals{}, engine.UnknownCount},
		"no drafts":        {&engine.Totals{Steps: 31}, 0},
		"full drafts":      {&engine.Totals{Steps: 20, Drafted: 54, DraftedAt: []int{19, 18, 17}}, 3},
		"drafts that vary": {&engine.Totals{Steps: 20, Drafted: 30, DraftedAt: []int{19, 8, 3}}, engine.UnknownCount},
		"hidden steps":     {&engine.Totals{Steps: 20, Drafted: 40}, engine.UnknownCount},
	} {
		if got := depthOf(c.totals); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
