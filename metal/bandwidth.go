package metal

// chips has the published memory bandwidths in GB/s. Cores is set where the cheaper version of a
// chip has a narrower bus.
var chips = []struct {
	name  string
	cores int
	gbps  float64
}{
	{"M1", 0, 68}, {"M1 Pro", 0, 200}, {"M1 Max", 0, 400}, {"M1 Ultra", 0, 800},
	{"M2", 0, 100}, {"M2 Pro", 0, 200}, {"M2 Max", 0, 400}, {"M2 Ultra", 0, 800},
	{"M3", 0, 100}, {"M3 Pro", 0, 150}, {"M3 Max", 30, 300}, {"M3 Max", 40, 400}, {"M3 Ultra", 0, 819},
	{"M4", 0, 120}, {"M4 Pro", 0, 273}, {"M4 Max", 32, 410}, {"M4 Max", 40, 546},
	{"M5", 0, 153}, {"M5 Pro", 0, 307}, {"M5 Max", 32, 460}, {"M5 Max", 40, 614},
}

// bandwidth returns nil for a chip that is not listed.
func bandwidth(name string, cores int) *float64 {
	for _, chip := range chips {
		if name == "Apple "+chip.name && (chip.cores == 0 || chip.cores == cores) {
			return &chip.gbps
		}
	}
	return nil
}
