package results

import "time"

// A Stamp says what was measured, with what, and on which hardware. It names no host or user.
type Stamp struct {
	Started   time.Time  `json:"started"`
	Host      Host       `json:"host"`
	Tool      Tool       `json:"decodebench"`
	Model     Model      `json:"model"`
	Workloads []Workload `json:"workloads"`
}

// A Host is the machine. An empty or nil field was not to be had, or has no limit.
type Host struct {
	CPU         string   `json:"cpu"`
	Cores       int      `json:"cores"`   // physical
	Threads     int      `json:"threads"` // that this process may run on
	Features    []string `json:"features"`
	MemoryBytes int64    `json:"memory_bytes,omitempty"`
	CacheBytes  int64    `json:"cache_bytes,omitempty"` // the last level
	// BandwidthGBps is how fast all cores together read memory at the start, in 10⁹ bytes a second.
	BandwidthGBps    *float64 `json:"bandwidth_gbps,omitempty"`
	CPULimit         *float64 `json:"cpu_limit"` // a container's, in cores
	MemoryLimitBytes *int64   `json:"memory_limit_bytes"`
	OS               string   `json:"os"`
	Arch             string   `json:"arch"`
	Release          string   `json:"release"`
	Kernel           string   `json:"kernel"`
	Governor         string   `json:"governor"`
	Virtualization   string   `json:"virtualization"`
	Load             *float64 `json:"load"` // the one-minute average at the start
	Devices          []Device `json:"devices,omitempty"`
}

// A Tool is the build of decodebench.
type Tool struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Modified bool   `json:"modified"` // built with uncommitted changes
	Go       string `json:"go"`
}

// A Model identifies the weights.
type Model struct {
	Name          string `json:"name"`
	SHA256        string `json:"sha256"`
	Revision      string `json:"revision,omitempty"` // the hub's commit, for a model that came from there
	Architecture  string `json:"architecture"`
	WeightType    string `json:"weight_type"`
	Parameters    int64  `json:"parameters"`
	RandomWeights bool   `json:"random_weights,omitempty"`
}

// A Workload identifies the text.
type Workload struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
}
