package sglang

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

var (
	loggedKVType = regexp.MustCompile(`(?:KV Cache is allocated\. dtype|Using KV cache dtype): (torch\.\w+)`)
	nvidiaOnly   = regexp.MustCompile(`flashinfer|\bfa[34]\b|trtllm|flashmla|cutlass`)
	amdOnly      = regexp.MustCompile(`aiter|\bwave\b|rocm`)
)

// noted are the fields that bear on speed. No others are kept, since the server's keys are among them.
var noted = []string{
	"dtype", "quantization", "attention_backend", "tp_size", "pp_size", "dp_size", "page_size", "stream_interval",
	"disable_cuda_graph", "disable_overlap_schedule", "disable_radix_cache",
	"speculative_algorithm", "speculative_num_steps", "speculative_eagle_topk", "speculative_adaptive",
}

// A description is the server's resolved arguments and state. Their types vary between releases.
type description map[string]any

func (d description) text(name string) string {
	if d[name] == nil {
		return ""
	}
	return fmt.Sprint(d[name])
}

func (d description) number(name string) int {
	n, _ := d[name].(float64)
	return int(n)
}

func (c *client) discover(ctx context.Context, name string, threads int) error {
	model, err := completions.FindModel(ctx, c.Server, name)
	if err != nil {
		return err
	}
	var d description
	if err = c.Get(ctx, "/server_info", &d); completions.Answered(err, http.StatusNotFound) {
		err = c.Get(ctx, "/get_server_info", &d)
	}
	if err != nil && !server.Refused(err) { // a proxy may keep the route to itself
		return err
	}
	found := server.Undiscovered()
	found.Model, found.Context = model.Name, cmp.Or(model.Context, d.number("context_length"))
	if pool := d.number("max_total_num_tokens"); pool > 0 {
		found.Context = min(found.Context, pool)
	}
	found.Backend, found.KVType = d.backend(), d.kvType(c.Log())
	found.Draft, found.Drafter = d.drafting()
	if found.Backend == "cpu" {
		found.Threads = threads
	}
	c.Tokenizer, c.memory = completions.NewTokenizer(c.Server, model.Name), engine.Memory{KVAllocated: d.pool()}
	c.chain = d.number("speculative_eagle_topk") == 1 && d.number("speculative_num_steps") == found.Draft &&
		found.Drafter != engine.DrafterNgram && d["speculative_adaptive"] != true
	c.info = engine.Info{Name: "sglang", Version: d.text("version"), Settings: c.Settle(found), Command: c.Command(), Details: map[string]string{}}
	for _, name := range noted {
		completions.Note(c.info.Details, name, d.text(name))
	}
	if d["disable_radix_cache"] == true {
		c.info.Warnings = append(c.info.Warnings, "prefix caching is off, so every sample prefills its whole prompt; see SGLang's log, or drop --disable-radix-cache")
	}
	return nil
}

// backend tells CUDA from ROCm by the kernels in use, since the device is cuda on both.
func (d description) backend() string {
	kernels := d.text("attention_backend") + " " + d.text("sampling_backend") + " " + d.text("version")
	switch device := d.text("device"); {
	case device != "cuda":
		return cmp.Or(device, engine.Unknown)
	case amdOnly.MatchString(kernels):
		return "rocm"
	case nvidiaOnly.MatchString(kernels):
		return "cuda"
	}
	return engine.Unknown
}

func (d description) kvType(log string) string {
	if given := completions.KVType(d.text("kv_cache_dtype")); given != engine.Unknown {
		return given
	}
	if match := loggedKVType.FindStringSubmatch(log); match != nil {
		return completions.KVType(match[1])
	}
	if d.text("quantization") != "" { // such a checkpoint may choose fp8
		return engine.Unknown
	}
	return completions.KVType(d.text("dtype"))
}

func (d description) drafting() (depth int, drafter string) {
	if _, told := d["speculative_algorithm"]; !told {
		return engine.UnknownCount, engine.Unknown
	}
	algorithm, path := d.text("speculative_algorithm"), d.text("speculative_draft_model_path")
	depth = d.number("speculative_num_draft_tokens") - 1 // UnknownCount if absent
	switch {
	case algorithm == "":
		return 0, engine.DrafterNone
	case algorithm == "NEXTN", strings.HasSuffix(algorithm, "MTP"), algorithm == "EAGLE" && (path == "" || path == d.text("model_path")):
		return depth, engine.DrafterMTP
	case algorithm == "STANDALONE":
		return depth, engine.DrafterModel + path
	}
	return depth, strings.ToLower(algorithm)
}

// pool returns the bytes of the target's KV pool. The server gives one worker's, in GiB.
func (d description) pool() *int64 {
	states, _ := d["internal_states"].([]any)
	if len(states) != 1 || d.number("tp_size") != 1 || d.number("pp_size") > 1 {
		return nil
	}
	state, _ := states[0].(map[string]any)
	usage, _ := state["memory_usage"].(map[string]any)
	if gib, _ := usage["kvcache"].(float64); gib > 0 {
		return new(int64(gib * (1 << 30)))
	}
	return nil
}
