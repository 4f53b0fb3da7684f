package llamacpp

import (
	"regexp"
	"strings"
)

// help is the text of each flag's entry in --help, under every spelling of the flag. Builds and
// forks differ in their flags and cannot be told apart by version, so the binary is asked.
type help map[string]string

var (
	// An entry starts near the margin with its spellings, each perhaps followed by a value's name.
	entryStart = regexp.MustCompile(`(?m)^ {0,10}-{1,2}[a-z]`)
	spelling   = regexp.MustCompile(`(?:^\s*|,\s+)(--?[a-z][\w-]*)`)
)

func parseHelp(text string) help {
	h := help{}
	starts := append(entryStart.FindAllStringIndex(text, -1), []int{len(text)})
	for i, start := range starts[:len(starts)-1] {
		entry := text[start[0]:starts[i+1][0]]
		if strings.Contains(entry, "argument has been removed") {
			continue
		}
		firstLine, _, _ := strings.Cut(entry, "\n")
		for _, match := range spelling.FindAllStringSubmatch(firstLine, -1) {
			if h[match[1]] == "" {
				h[match[1]] = entry
			}
		}
	}
	return h
}

func (h help) has(flag string) bool { return h[flag] != "" }

// says reports whether a flag's entry has some text in it.
func (h help) says(flag, text string) bool { return strings.Contains(h[flag], text) }

// hasUnlistedDevices is true of a GPU build of ik_llama.cpp.
func (h help) hasUnlistedDevices() bool { return h.has("--device") && !h.has("--list-devices") }

// first returns the first of flags that the binary has, or "".
func (h help) first(flags ...string) string {
	for _, flag := range flags {
		if h.has(flag) {
			return flag
		}
	}
	return ""
}

var (
	listedDevice = regexp.MustCompile(`(?m)^\s+([A-Za-z]+\d*): .*\(\d+ MiB, \d+ MiB free\)`)
	usedDevice   = regexp.MustCompile(`using device ([A-Za-z]+\d*) - \d+ MiB free`)
	deviceKind   = regexp.MustCompile(`^[A-Za-z]+`)
)

// parseDevices returns the names that a pattern finds, leaving out what runs on the CPU.
func parseDevices(pattern *regexp.Regexp, text string) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if backendOf(match[1]) != "cpu" {
			names = append(names, match[1])
		}
	}
	return names
}

// backendOf names the backend of a device or a buffer, such as CUDA0, MTL0_Mapped or CUDA_Host.
func backendOf(device string) string {
	switch kind := strings.ToLower(deviceKind.FindString(device)); {
	case kind == "blas" || kind == "amx" || strings.HasSuffix(device, "_Host"):
		return "cpu"
	case kind == "mtl":
		return "metal"
	default:
		return kind
	}
}
