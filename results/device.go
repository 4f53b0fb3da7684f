package results

// A Device is a GPU, or a MIG instance of one. An empty or nil field is unknown.
type Device struct {
	Backend     string `json:"backend"`
	Index       int    `json:"index"` // as the driver counts
	Name        string `json:"name"`
	Driver      string `json:"driver,omitempty"`
	Cores       int    `json:"cores,omitempty"`
	MemoryBytes *int64 `json:"memory_bytes"`
	Unified     bool   `json:"unified,omitempty"` // it shares the host's memory
	// BandwidthGBps is the peak of its memory, in 10⁹ bytes a second.
	BandwidthGBps *float64          `json:"bandwidth_gbps"`
	Details       map[string]string `json:"details,omitempty"` // other facts that bear on speed
}

// Telemetry is what a backend's hardware did while one sample decoded. A nil figure is unknown.
type Telemetry struct {
	MemoryBytes  *int64   `json:"memory_bytes,omitempty"`  // the most in use, by any process, over all devices
	Utilization  *float64 `json:"utilization,omitempty"`   // the busiest device's mean, 0 to 1
	ClockMHz     *float64 `json:"clock_mhz,omitempty"`     // the busiest device's mean
	TemperatureC *float64 `json:"temperature_c,omitempty"` // the highest
	PowerW       *float64 `json:"power_w,omitempty"`       // the mean, summed over the devices at work
	// Throttled names whatever held the hardware back, such as "power cap" or "low-power mode".
	Throttled []string `json:"throttled,omitempty"`
}
