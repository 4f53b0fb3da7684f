package llamacpp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A loadLog is what llama-server says of itself while it loads. What it does not say is zero.
type loadLog struct {
	build             string
	threads           int
	systemInfo        string
	offloaded, layers int
	backend           string // of the device that holds weights; cpu if none does
	deviceWeights     float64
	// contexts are the target model's, and then the drafter's.
	contexts []modelContext
}

// A modelContext is the buffers of one llama_context, in bytes.
type modelContext struct {
	kv, recurrent, device float64
	states                int // in the recurrent buffer
	caches                []cache
	kvType                string
	flashAttention        string
}

// A cache is the KV of the layers that share a window.
type cache struct {
	bytes float64
	cells int
}

var (
	buildLine     = regexp.MustCompile(`\bbuild(?:_info)?[:=] ?(b?\d+\S*(?: \(\w+\))?)`)
	systemLine    = regexp.MustCompile(`n_threads ?= ?(\d+).*? ((?:\| |system_info=").*)`)
	offloadLine   = regexp.MustCompile(`offloaded (\d+)/(\d+) layers`)
	contextLine   = regexp.MustCompile(`: n_ctx +=`)
	bufferLine    = regexp.MustCompile(`(\S+?) +(model |KV |RS |compute |output )?buffer size += +([\d.]+) MiB`)
	cacheLine     = regexp.MustCompile(`size += +([\d.]+) MiB(?: \( *(\d+) cells.*\))?, K \((\w+)\).* V \((\w+)\)`)
	recurrentLine = regexp.MustCompile(`(\d+) rs_seq\)`)
	flashLine     = regexp.MustCompile(`flash_attn += (\w+)|Flash Attention was auto, set to (\w+)`)
)

func integer(text string) int {
	n, _ := strconv.Atoi(text) // the patterns allow only digits, or nothing
	return n
}

func mebibytes(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n * (1 << 20)
}

func parseLoadLog(text string) loadLog {
	var l loadLog
	for line := range strings.Lines(text) {
		if m := buildLine.FindStringSubmatch(line); m != nil && l.build == "" {
			l.build = m[1]
		} else if m := systemLine.FindStringSubmatch(line); m != nil {
			l.threads, l.systemInfo = integer(m[1]), strings.TrimPrefix(m[2], `system_info="`)
		} else if m := offloadLine.FindStringSubmatch(line); m != nil && !slices.ContainsFunc(l.contexts, modelContext.isReal) {
			l.offloaded, l.layers = integer(m[1]), integer(m[2])
		} else if contextLine.MatchString(line) {
			l.contexts = append(l.contexts, modelContext{states: 1})
		} else if m := bufferLine.FindStringSubmatch(line); m != nil && (m[2] == "model " || m[2] == "") {
			l.addWeights(backendOf(m[1]), mebibytes(m[3]))
		} else if len(l.contexts) > 0 {
			l.contexts[len(l.contexts)-1].read(line)
		}
	}
	l.contexts = slices.DeleteFunc(l.contexts, func(c modelContext) bool { return !c.isReal() })
	for i := range l.contexts {
		l.contexts[i].separateState()
	}
	return l
}

// separateState moves out of the KV buffers what their caches do not account for: ik_llama.cpp
// keeps the recurrent state there too.
func (c *modelContext) separateState() {
	const rounding = 0.05 * (1 << 20)
	state := c.kv
	for _, cache := range c.caches {
		state -= cache.bytes
	}
	if len(c.caches) > 0 && c.recurrent == 0 && state > rounding {
		c.kv, c.recurrent = c.kv-state, state
	}
}

// isReal is false for the trial contexts of the fitting pass, whose buffers are empty.
func (c modelContext) isReal() bool { return c.kv+c.recurrent > 0 }

func (l *loadLog) addWeights(backend string, bytes float64) {
	if backend != "cpu" {
		l.deviceWeights += bytes
	}
	if bytes > 0 && (l.backend == "" || l.backend == "cpu") && !slices.ContainsFunc(l.contexts, modelContext.isReal) {
		l.backend = backend
	}
}

func (c *modelContext) read(line string) {
	if m := bufferLine.FindStringSubmatch(line); m != nil {
		bytes := mebibytes(m[3])
		switch m[2] {
		case "KV ":
			c.kv += bytes
		case "RS ":
			c.recurrent += bytes
		}
		if backendOf(m[1]) != "cpu" {
			c.device += bytes
		}
	} else if m := cacheLine.FindStringSubmatch(line); m != nil {
		c.caches, c.kvType = append(c.caches, cache{mebibytes(m[1]), integer(m[2])}), strings.Join(slices.Compact(m[3:5]), "/")
	} else if m := recurrentLine.FindStringSubmatch(line); m != nil {
		c.states += integer(m[1])
	} else if m := flashLine.FindStringSubmatch(line); m != nil {
		c.flashAttention = m[1] + m[2]
	}
}

// kvFor returns the bytes that so many tokens fill, or nil if the log does not give the cells.
func (c modelContext) kvFor(tokens int) *int64 {
	var total float64
	for _, cache := range c.caches {
		if cache.cells == 0 {
			return nil
		}
		total += cache.bytes * float64(min(tokens, cache.cells)) / float64(cache.cells)
	}
	return positive(total)
}

func positive(bytes float64) *int64 {
	if bytes <= 0 {
		return nil
	}
	return new(int64(bytes + 0.5))
}
