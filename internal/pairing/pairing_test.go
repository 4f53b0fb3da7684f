package pairing

import (
	"slices"
	"testing"

	"github.com/decodebench/decodebench/results"
)

func TestPartnersAgreeInWhateverASideVaries(t *testing.T) {
	type cells = []results.Cell
	for name, c := range map[string]struct {
		base, head cells
		want       []int
	}{
		"one value on each side": {cells{{Engine: "a", KVType: "f16"}}, cells{{Engine: "b", KVType: "q8_0"}}, []int{0}},
		"an axis":                {cells{{KVType: "f16"}, {KVType: "q8_0"}}, cells{{KVType: "q8_0"}}, []int{-1, 0}},
		"another context":        {cells{{Context: 512}}, cells{{Context: 1024}}, []int{-1}},
		"an unknown depth":       {cells{{Draft: -1, Drafter: "unknown"}}, cells{{Draft: 3, Drafter: "mtp"}, {Drafter: "none"}}, []int{1}},
		"one drafter on each":    {cells{{Drafter: "none"}, {Draft: 3, Drafter: "mtp"}}, cells{{Drafter: "none"}, {Draft: 3, Drafter: "ngram"}}, []int{0, 1}},
	} {
		if got := Match(c.base, c.head); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
