package results

import (
	"math"
	"strings"
	"testing"
	"time"
)

// steady returns a file with a plain cell and a draft cell, whose steps take 20 and 32 ms.
func steady(backend string, stepBytes int64, host Host) *File {
	f := &File{Header: Header{Stamp: Stamp{Host: host}}}
	for cell, step := range []Delivery{{At: 20 * time.Millisecond, Tokens: 1, Steps: 1}, {At: 32 * time.Millisecond, Tokens: 2, Steps: 1, Drafted: 3, Accepted: 1}} {
		f.Header.Cells = append(f.Header.Cells, PlannedCell{Cell: Cell{Backend: backend, Context: 512, Draft: Count(step.Drafted)}, StepBytes: &stepBytes})
		for round := range 3 {
			f.Launches = append(f.Launches, Launch{ID: len(f.Launches) + 1, Round: round + 1})
			first := []Delivery{{At: time.Second, Tokens: 1, Steps: 1}}
			sample := Sample{Cell: cell, Launch: len(f.Launches), Deliveries: first}
			for i := range 10 {
				sample.Deliveries = append(sample.Deliveries, Delivery{time.Second + time.Duration(i+1)*step.At, step.Tokens, 1, step.Drafted, step.Accepted})
			}
			f.Samples = append(f.Samples, Sample{Cell: cell, Launch: sample.Launch, Prime: true, Deliveries: first, BandwidthGBps: []float64{50, 10, 60}[round]}, sample)
		}
	}
	return f
}

func TestAStepIsHeldAgainstTheBandwidthOfItsMemory(t *testing.T) {
	gpu := func(rated ...float64) (h Host) {
		for _, gbps := range rated {
			h.Devices = append(h.Devices, Device{Backend: "cuda", BandwidthGBps: &gbps})
		}
		return h
	}
	for name, c := range map[string]struct {
		file   *File
		share  float64
		reason string
	}{
		"the median reading": {file: steady("cpu", 800e6, Host{CacheBytes: 32 << 20}), share: 0.8},
		"in the cache":       {file: steady("cpu", 40e6, Host{CacheBytes: 32 << 20}), reason: "fits in the CPU's cache"},
		"like GPUs":          {file: steady("cuda", 8e9, gpu(1000, 1000)), share: 0.4},
		"unlike GPUs":        {file: steady("cuda", 8e9, gpu(1000, 500)), reason: "is not known"},
	} {
		cell := c.file.Summarize().Cells[0]
		if got := cell.BandwidthShare; (got == nil) != (c.reason != "") || got != nil && math.Abs(*got-c.share) > 1e-9 || !strings.Contains(cell.Unknown["bandwidth_share"], c.reason) {
			t.Errorf("%s: got %v (%s), want %v", name, got, cell.Unknown["bandwidth_share"], c.share)
		}
	}
}

func TestADraftDepthBreaksEvenWhereItsTokensPayForItsSteps(t *testing.T) {
	f := steady("cpu", 800e6, Host{})
	f.Header.Stamp.Model.RandomWeights = true // step time alone is enough
	c := f.Summarize().Cells[1]
	if math.Abs(*c.StepCost-1.6) > 1e-9 || math.Abs(*c.StepCostHigh-1.6) > 1e-6 || math.Abs(*c.BreakEvenAcceptance-0.2) > 1e-9 {
		t.Errorf("a step costs %v (to %v) and breaks even at %v, want 1.6 and 0.2", *c.StepCost, *c.StepCostHigh, *c.BreakEvenAcceptance)
	}
}
