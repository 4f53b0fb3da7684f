package vllm

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

var (
	configLine  = regexp.MustCompile(`LLM engine \(.*\) with config: (.*)`)
	speculative = regexp.MustCompile(`SpeculativeConfig\(method='([^']*)', model=(?:None|'([^']*)'), num_spec_tokens=(\d+)`)
	boundCores  = regexp.MustCompile(`local_rank=0, core ids=\[([\d, ]+)\]`)
	onROCm      = regexp.MustCompile(`platform rocm|\[(platforms/)?rocm\.py:|[+.]rocm\d`)
	poolGiB     = regexp.MustCompile(`Available KV cache memory: ([\d.]+) GiB|set \(([\d.]+)/[\d.]+\) GiB for KV cache`)
)

// A config is vLLM's one-line description of itself, or empty.
type config string

func (c config) value(name string) string {
	_, rest, _ := strings.Cut(string(c), ", "+name+"=")
	value, _, _ := strings.Cut(rest, ",")
	return strings.TrimSpace(value)
}

// config comes from the log, or from a route that is there only with VLLM_SERVER_DEV_MODE=1.
func (c *client) config(ctx context.Context) config {
	if match := configLine.FindStringSubmatch(c.Log()); match != nil {
		return config(match[1])
	}
	var info struct {
		Config config `json:"vllm_config"`
	}
	_ = c.Get(ctx, "/server_info", &info) // without it, less is known
	return info.Config
}

func (c *client) discover(ctx context.Context, name string, threads int) error {
	model, err := completions.FindModel(ctx, c.Server, name)
	if err != nil {
		return err
	}
	var version struct{ Version string }
	_ = c.Get(ctx, "/version", &version) // a proxy may pass on neither this route nor the next
	m, _ := c.scrape(ctx)
	config, log := c.config(ctx), c.Log()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	found := server.Undiscovered()
	found.Model, found.Context = model.Name, model.Context
	found.Draft, found.Drafter = drafting(config, m)
	if found.Backend = cmp.Or(config.value("device_config"), engine.Unknown); found.Backend == "cuda" && onROCm.MatchString(version.Version+log) {
		found.Backend = "rocm" // PyTorch calls both cuda
	}
	if cores := boundCores.FindStringSubmatch(log); cores != nil {
		found.Threads = 1 + strings.Count(cores[1], ",")
	} else if found.Backend == "cpu" {
		found.Threads = threads
	}
	if found.KVType = completions.KVType(cmp.Or(m.cache["cache_dtype"], config.value("kv_cache_dtype"))); found.KVType == engine.Unknown {
		found.KVType = completions.KVType(config.value("dtype"))
	}
	c.Tokenizer, c.counted = completions.NewTokenizer(c.Server, model.Name), len(m.acceptedAt) > 0
	c.info = engine.Info{Name: "vllm", Version: version.Version, Settings: c.Settle(found), Command: c.Command(), Details: details(config, m)}
	c.findPool(log, config, m)
	if !m.exported && c.info.Settings.Draft != 0 {
		c.info.Warnings = append(c.info.Warnings, "vLLM's /metrics has no counters, so acceptance is unknown; start it without --disable-log-stats")
	}
	if m.cache["enable_prefix_caching"] == "False" {
		c.info.Warnings = append(c.info.Warnings, "prefix caching is off, so every sample prefills its whole prompt; start vLLM with --enable-prefix-caching")
	}
	return nil
}

func drafting(c config, m metrics) (depth int, drafter string) {
	match := speculative.FindStringSubmatch(string(c))
	switch {
	case match != nil:
		depth, _ = strconv.Atoi(match[3]) // it is all digits
	case c.value("speculative_config") == "None":
		return 0, engine.DrafterNone
	case m.exported: // the draft counters exist from the start, and only with speculation
		return len(m.acceptedAt), engine.Unknown
	default:
		return engine.UnknownCount, engine.Unknown
	}
	switch method := match[1]; {
	case strings.HasSuffix(method, "mtp"):
		return depth, engine.DrafterMTP
	case method == "draft_model":
		return depth, engine.DrafterModel + match[2]
	default:
		return depth, method
	}
}

func details(c config, m metrics) map[string]string {
	facts := map[string]string{}
	for _, name := range []string{"dtype", "quantization", "enforce_eager", "tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size"} {
		completions.Note(facts, name, c.value(name))
	}
	for _, name := range []string{"block_size", "enable_prefix_caching", "gpu_memory_utilization"} {
		completions.Note(facts, name, m.cache[name])
	}
	return facts
}

// findPool reports the cache's pool as the target's KV only when it is nothing else: the figure is
// one worker's, and covers a drafter's layers and recurrent state too.
func (c *client) findPool(log string, config config, m metrics) {
	bytes, _ := strconv.ParseInt(m.cache["kv_cache_memory_bytes"], 10, 64) // it is None unless set
	if match := poolGiB.FindStringSubmatch(log); bytes == 0 && match != nil {
		gib, _ := strconv.ParseFloat(match[1]+match[2], 64)
		bytes = int64(gib * (1 << 30))
	}
	s := c.info.Settings
	pure := len(m.cache) > 0 && (s.Draft == 0 || s.Drafter == engine.DrafterNgram)
	for _, name := range []string{"tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size"} {
		pure = pure && config.value(name) == "1"
	}
	for _, name := range []string{"mamba_block_size", "mamba_page_size_padded", "num_gpu_blocks_override"} {
		pure = pure && cmp.Or(m.cache[name], "None") == "None"
	}
	if pure && bytes > 0 {
		c.memory.KVAllocated = &bytes
	}
}
