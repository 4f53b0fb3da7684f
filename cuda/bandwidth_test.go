package cuda

import (
	"math"
	"testing"
)

func TestBandwidthMatchesPublishedFigures(t *testing.T) {
	for _, test := range []struct {
		name           string
		mebibytes      int64
		clockMHz, want float64 // a want of 0 is unknown
	}{
		{"NVIDIA GeForce RTX 4090", 24564, 10501, 1008},
		{"NVIDIA GeForce RTX 4090 Laptop GPU", 16376, 9001, 576},
		{"NVIDIA GeForce RTX 5090", 32607, 14001, 1792},
		{"NVIDIA GeForce RTX 3080", 10240, 9501, 760},
		{"NVIDIA GeForce RTX 3080", 12053, 9501, 912},
		{"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", 97887, 14001, 1792},
		{"Tesla V100-SXM2-16GB", 16384, 877, 900},
		{"NVIDIA A100 80GB PCIe", 81920, 1512, 1935},
		{"NVIDIA H100 80GB HBM3", 81559, 2619, 3350},
		{"NVIDIA H200", 143771, 3201, 4800},
		{"NVIDIA GB10", 0, 0, 273},
		{"NVIDIA RTX A5000 Laptop GPU", 16384, 7001, 0},
		{"NVIDIA A10-4Q", 4096, 6251, 0},
		{"Tesla T4", 15360, 0, 0},
	} {
		got := bandwidth(test.name, new(test.mebibytes<<20), &test.clockMHz)
		if (got == nil) != (test.want == 0) || got != nil && math.Abs(*got/test.want-1) > 0.005 {
			t.Errorf("%s: got %s, want %v", test.name, asJSON(got), test.want)
		}
	}
}
