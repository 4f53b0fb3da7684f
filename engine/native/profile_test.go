package native

import (
	"runtime/debug"
	"testing"

	"github.com/decodebench/decodebench/internal/testmodel"
)

func TestOverlappingRecordingsLeaveTheProcessAsItWas(t *testing.T) {
	const usual = 37
	defer debug.SetGCPercent(debug.SetGCPercent(usual))
	settings := settingsFor(testmodel.Embedded(t), "", 0)
	first, second := launch(t, settings), launch(t, settings)
	for range 2 {
		early, late := first.record(true), second.record(true)
		early.start()
		late.start()
		sampled, unsampled := early.stop(), late.stop()
		if len(sampled.CPU) == 0 || unsampled.CPU != nil {
			t.Errorf("the CPU profiles have %d and %d bytes, want only the first", len(sampled.CPU), len(unsampled.CPU))
		}
		if got := debug.SetGCPercent(usual); got != usual {
			t.Errorf("the GC percent is left at %d, want %d", got, usual)
		}
		first, second = second, first
	}
}
