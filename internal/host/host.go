// Package host describes the machine, without naming it or its user.
package host

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"github.com/shirou/gopsutil/v4/cpu"
	system "github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/decodebench/decodebench/results"
)

// NotVirtual is the Virtualization of a machine that shows no sign of being a guest.
const NotVirtual = "none found"

// vectorPrefixes pick the CPU features that bear on inference speed.
var vectorPrefixes = []string{"AVX", "AMX", "FMA3", "F16C", "SSE42", "ASIMD", "SVE", "I8MM", "BF16", "FPHP"}

// Describe returns the machine's stamp. What the system will not tell is left empty.
func Describe() results.Host {
	h := results.Host{
		CPU: cpuModel(), Cores: physicalCores(), Threads: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH,
		Governor: firstLine("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"), Load: Load(), CacheBytes: CacheBytes(),
	}
	for _, feature := range cpuid.CPU.FeatureSet() {
		if slices.ContainsFunc(vectorPrefixes, func(prefix string) bool { return strings.HasPrefix(feature, prefix) }) {
			h.Features = append(h.Features, strings.ToLower(feature))
		}
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		h.MemoryBytes = int64(memory.Total)
	}
	if limits := ownCgroup(); limits != nil {
		h.CPULimit, h.MemoryLimitBytes = limits.cpus(), limits.memoryLimit()
	}
	if platform, _, release, err := system.PlatformInformation(); err == nil {
		h.Release = strings.TrimSpace(platform + " " + release)
	}
	h.Kernel, _ = system.KernelVersion()
	h.Virtualization = virtualization()
	return h
}

func cpuModel() string {
	var name string
	if infos, err := cpu.Info(); err == nil && len(infos) > 0 {
		name = infos[0].ModelName
	}
	return cmp.Or(strings.TrimSpace(name), cpuid.CPU.BrandName, "unknown")
}

func physicalCores() int {
	if cores, err := cpu.Counts(false); err == nil && cores > 0 {
		return cores
	}
	return runtime.NumCPU()
}

func virtualization() string {
	var layers []string
	if cpuid.CPU.VM() {
		layers = append(layers, cmp.Or(strings.ToLower(strings.Trim(cpuid.CPU.HypervisorVendorString, "\x00 ")), "hypervisor"))
		if strings.HasPrefix(layers[0], "kvm") {
			layers[0] = "kvm"
		}
	}
	if name, role, err := system.Virtualization(); err == nil && role == "guest" && name != "" && !slices.Contains(layers, name) {
		layers = append(layers, name)
	}
	return cmp.Or(strings.Join(layers, ", "), NotVirtual)
}

// Load returns the one-minute load average, or nil where the system keeps none.
func Load() *float64 {
	if runtime.GOOS == "windows" { // the library would start to sample one, and give 0 meanwhile
		return nil
	}
	average, err := load.Avg()
	if err != nil {
		return nil
	}
	return &average.Load1
}

// DefaultThreads is a thread for each physical core that this process may use.
func DefaultThreads() int {
	threads := min(physicalCores(), runtime.NumCPU())
	if quota := ownCgroup().cpus(); quota != nil {
		threads = min(threads, int(*quota))
	}
	return max(1, threads)
}

// AvailableMemory returns the bytes that can be taken without swapping or passing a container's limit.
func AvailableMemory() int64 {
	available := int64(math.MaxInt64)
	if memory, err := mem.VirtualMemory(); err == nil {
		available = int64(memory.Available)
	}
	return min(available, ownCgroup().memoryLeft())
}

func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return line
}
