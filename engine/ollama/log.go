package ollama

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Ollama has two runners, its own and llama.cpp's, and each logs in its own way.
var (
	runnerLine  = regexp.MustCompile(`msg="starting (?:runner|llama-server)".* --model .*`)
	libraryLine = regexp.MustCompile(`msg="inference compute".*? library=(\w+)`)
	weightsLine = regexp.MustCompile(`(?:msg="model weights" device=|load_tensors: +)(CUDA|Metal|MTL|ROCm|Vulkan)\d*(?:_Mapped)? `)
	layersLine  = regexp.MustCompile(`offloaded (\d+)/(\d+) layers to GPU`)
	commitLine  = regexp.MustCompile(`Operation:commit .*FlashAttention:(\w+) .*KvCacheType:(\w*) NumThreads:(\d+)`)
	llamaKVLine = regexp.MustCompile(`llama_kv_cache\w*: size = +([\d.]+) (MiB) .*K \((\w+)\)`)
	ownKVLine   = regexp.MustCompile(`msg="kv cache" device=\S+ size="([\d.]+) (\w+)"`)

	units = map[string]float64{"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
)

// libraries returns the backends that Ollama found devices for, or nil if the log does not say.
func libraries(log string) (found []string) {
	for _, match := range libraryLine.FindAllStringSubmatch(log, -1) {
		if name := strings.ToLower(match[1]); !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	return found
}

// A report is what the log says of the last load. A field that it does not give is zero.
type report struct {
	gpu, kvType, flashAttention string
	offloaded, layers, threads  int
	ownRunner                   bool
	kvBytes                     int64 // from Ollama's own runner, with any recurrent state
}

func readLog(log string) (r report) {
	if starts := runnerLine.FindAllStringIndex(log, -1); starts != nil {
		last := starts[len(starts)-1]
		r.ownRunner, log = strings.Contains(log[last[0]:last[1]], "--ollama-engine"), log[last[1]:]
	}
	if match := weightsLine.FindStringSubmatch(log); match != nil {
		r.gpu = strings.Replace(strings.ToLower(match[1]), "mtl", "metal", 1)
	}
	if match := layersLine.FindStringSubmatch(log); match != nil {
		r.offloaded, r.layers = int(number(match[1])), int(number(match[2]))
	}
	if match := commitLine.FindStringSubmatch(log); match != nil {
		r.flashAttention, r.kvType, r.threads = strings.ToLower(match[1]), cmp.Or(match[2], "f16"), int(number(match[3]))
	}
	caches := llamaKVLine.FindAllStringSubmatch(log, -1)
	if caches != nil {
		r.kvType = caches[0][3]
	} else if r.ownRunner { // for the other runner these lines are estimates, a quarter too low at times
		caches = ownKVLine.FindAllStringSubmatch(log, -1)
	}
	for _, match := range caches {
		r.kvBytes += int64(number(match[1]) * units[match[2]])
	}
	return r
}

func number(digits string) float64 {
	value, _ := strconv.ParseFloat(digits, 64) // 0 stands for unknown
	return value
}
