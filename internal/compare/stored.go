package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/host"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// The least that speed is taken to drift between runs, as a standard deviation. Runs can agree well
// within themselves and still be hours of a neighbour's work apart.
const (
	ownMachineDrift = 0.02
	sharedDrift     = 0.10
	// shapeDrift is the share of that which falls on some contexts more than on others.
	shapeDrift = 1.0 / 3
)

// UsualDrift returns the least that a machine's speed is taken to differ between two runs.
func UsualDrift(h results.Host) float64 {
	if h.Virtualization == host.NotVirtual || h.Virtualization == "" {
		return ownMachineDrift
	}
	return sharedDrift
}

// leastDrift returns the drift that is allowed for, however steady the runs were.
func (j *judge) leastDrift() float64 {
	switch {
	case j.gate.Drift != nil:
		return *j.gate.Drift
	case j.oneLaunch:
		return sharedDrift
	default:
		return UsualDrift(j.head.Stamp.Host)
	}
}

// drift returns the variance that the time between two runs adds to a test. What differs from launch
// to launch within a run is taken to differ between runs as well, unless the user knows better.
func (j *judge) drift(t *test) float64 {
	least := j.leastDrift()
	switch {
	case !j.stored:
		return 0
	case t == t.needs[0].speed && j.gate.Drift == nil && !j.oneLaunch:
		return max(least*least, t.loss.Variance)
	case t == t.needs[0].speed:
		return least * least
	case t.Metric == configs.SpeedKept || t.Metric == configs.Cliff || t.Metric == configs.AfterLongPrompt:
		return least * least * shapeDrift * shapeDrift
	default:
		return 0
	}
}

// Differences names what makes two runs incomparable, each with both values.
func Differences(a, b results.Header) []string {
	if a.Import != nil || b.Import != nil {
		return importedDifferences(a, b)
	}
	return slices.Concat(HardwareDifferences(a.Stamp.Host, b.Stamp.Host), TaskDifferences(a, b))
}

type differences []string

func (d *differences) check(field string, a, b any) {
	if a, b := fmt.Sprint(a), fmt.Sprint(b); a != b {
		*d = append(*d, fmt.Sprintf("%s (%s, against %s)", field, orNone(a), orNone(b)))
	}
}

func orNone(text string) string {
	if text == "" {
		return "none"
	}
	return text
}

// HardwareDifferences names the fields in which two machines differ.
func HardwareDifferences(a, b results.Host) []string {
	var d differences
	d.check("cpu", a.CPU, b.CPU)
	d.check("cores", a.Cores, b.Cores)
	d.check("threads", a.Threads, b.Threads)
	d.check("cpu_limit", cpuLimit(a), cpuLimit(b))
	d.check("os", a.OS, b.OS)
	d.check("arch", a.Arch, b.Arch)
	d.check("devices", deviceNames(a), deviceNames(b))
	if math.Abs(float64(a.MemoryBytes-b.MemoryBytes)) > 0.1*float64(a.MemoryBytes) { // kernels keep different amounts for themselves
		d.check("memory_bytes", units.Bytes(a.MemoryBytes), units.Bytes(b.MemoryBytes))
	}
	return d
}

func cpuLimit(h results.Host) string {
	if h.CPULimit == nil {
		return ""
	}
	return fmt.Sprint(*h.CPULimit)
}

func deviceNames(h results.Host) string {
	var names []string
	for _, device := range h.Devices {
		names = append(names, device.Name)
	}
	return strings.Join(names, " + ")
}

// TaskDifferences names the differences in the model, the text and the sampling.
func TaskDifferences(a, b results.Header) []string {
	var d differences
	if x, y := a.Stamp.Model, b.Stamp.Model; x.SHA256 != y.SHA256 || x.SHA256 == "" {
		d.check("model", identity(x.Name, x.SHA256), identity(y.Name, y.SHA256))
	}
	shared := false
	for _, x := range a.Stamp.Workloads {
		for _, y := range b.Stamp.Workloads {
			if shared = shared || x.Name == y.Name || x.SHA256 == y.SHA256; x.Name == y.Name {
				d.check("workload", identity(x.Name, x.SHA256), identity(y.Name, y.SHA256))
			}
		}
	}
	if !shared && len(a.Stamp.Workloads) > 0 && len(b.Stamp.Workloads) > 0 {
		d.check("workload", a.Stamp.Workloads[0].Name, b.Stamp.Workloads[0].Name)
	}
	x, y := configs.OfResult(a.Config), configs.OfResult(b.Config)
	d.check("temperature", x.Temperature, y.Temperature)
	d.check("thinking", x.Thinking, y.Thinking)
	d.check("tokens", x.Tokens, y.Tokens)
	return d
}

func identity(name, hash string) string {
	return strings.TrimSpace(fmt.Sprintf("%s %.12s", name, hash))
}
