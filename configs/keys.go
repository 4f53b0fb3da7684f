package configs

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The limits on single values.
const (
	minContext = 64
	maxContext = 16 << 20
	maxDraft   = 64
	maxThreads = 1024
	maxTokens  = 64 << 10
	maxRuns    = 10000
)

// A Key is a setting. Its flag is --Name, and in YAML it is Name with _ for -.
type Key struct {
	Name    string
	Help    string
	Example string
	List    bool   // whether it takes several values
	Bare    string // its value when the flag is given without one, if that is allowed
	Gate    bool   // whether it is for comparisons alone

	rules bool // whether its values are rules, which YAML may write as mappings
	pairs bool // whether its values are NAME=VALUE, which YAML may write as a mapping
	set   func(*Config, []string) error
}

// Keys returns every setting, in the order of the help text.
func Keys() []Key { return slices.Clone(keys) }

var keys = slices.Concat(sweepKeys, gateKeys)

var sweepKeys = []Key{
	{Name: "engine", Example: "native", List: true,
		Help: "engine `SPEC`: native, llamacpp, ollama, vllm or sglang, each with an optional :PATH or :URL; openai:URL; stdio:COMMAND. Repeat to compare (default native)",
		set:  func(c *Config, v []string) error { c.Engines = unique(v); return nil }},
	{Name: "model", Example: "model.gguf",
		Help: "`MODEL`: embedded, a GGUF path, hf:OWNER/REPO[:QUANT] or synth:SHAPE[:QUANT] (default embedded)",
		set:  func(c *Config, v []string) error { c.Model = model(v[0]); return nil }},
	{Name: "context", Example: "512,2k,8k", List: true,
		Help: "prompt `TOKENS`: 512,2k; 512..32k doubles; 1k..8k+1k steps (default 512..16k)",
		set: func(c *Config, v []string) (err error) {
			c.Contexts, err = counts(v, minContext, maxContext, doubling)
			return err
		}},
	{Name: "draft", Example: "0,1,3", List: true,
		Help: "most tokens drafted per step, as `DEPTHS`: 0,1,3 or 0..4 (default 0..3)",
		set:  func(c *Config, v []string) (err error) { c.Drafts, err = counts(v, 0, maxDraft, 1); return err }},
	{Name: "drafter", Example: "ngram", List: true,
		Help: "`DRAFTERS`: mtp, ngram, model:PATH (default auto: mtp if the model has it, else ngram)",
		set:  func(c *Config, v []string) (err error) { c.Drafters, err = drafters(v); return err }},
	{Name: "backend", Example: "cpu", List: true,
		Help: "`BACKENDS`: cpu, cuda, metal, vulkan, rocm or all (default cpu)",
		set: func(c *Config, v []string) (err error) {
			c.Backends, err = choices(v, "cpu", "cuda", "metal", "vulkan", "rocm", AllBackends)
			return err
		}},
	{Name: "workload", Example: "code,prose", List: true,
		Help: "`WORKLOADS`: code, prose, tools, tool-call, multi-turn, or a text file, folder or JSON Lines of prompts (default code)",
		set:  func(c *Config, v []string) error { c.Workloads = namesOrPaths(v); return nil }},
	{Name: "kv-type", Example: "f16,q8_0", List: true,
		Help: "KV cache `TYPES`: f16, q8_0 (default f16)",
		set: func(c *Config, v []string) (err error) {
			c.KVTypes, err = choices(v, "f16", "q8_0", "f32", "bf16", "q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl", "fp8")
			return err
		}},
	{Name: "threads", Example: "4,8", List: true,
		Help: "thread `COUNTS` (default auto: one for each physical core)",
		set:  func(c *Config, v []string) (err error) { c.Threads, err = threads(v); return err }},
	{Name: "allocate", Example: "32k",
		Help: "have engines allocate this many `TOKENS` of context, however much is filled (default auto: what the sweep needs)",
		set:  func(c *Config, v []string) (err error) { c.Allocate, err = countOrAuto(v[0], maxContext); return err }},
	{Name: "param", Example: "fa=on,off", List: true, pairs: true,
		Help: "a further axis, `NAME=VALUES`, whose values stand for {NAME} in --engine, --env and --start; may be repeated",
		set:  func(c *Config, v []string) (err error) { c.Params, err = params(v); return err }},
	{Name: "env", Example: "DRAFT={draft}", List: true, pairs: true,
		Help: "`NAME=VALUE` for the environment of every engine that is started; may be repeated",
		set:  func(c *Config, v []string) (err error) { c.Env, err = variables(v); return err }},
	{Name: "start", Example: "./serve --port {port}",
		Help: "the `COMMAND` that starts the engine that is given by URL, for each launch",
		set:  func(c *Config, v []string) error { c.Start = v[0]; return nil }},
	{Name: "temperature", Example: "0.7",
		Help: "sampling temperature `T`; 0 is greedy (default 0.7)",
		set:  func(c *Config, v []string) (err error) { c.Temperature, err = temperature(v[0]); return err }},
	{Name: "seed", Example: "1",
		Help: "`N` from which tasks and sampling seeds are drawn (default 1)",
		set:  func(c *Config, v []string) (err error) { c.Seed, err = seed(v[0]); return err }},
	{Name: "thinking", Example: "true", Bare: "true",
		Help: "turn on the chat template's thinking mode",
		set:  func(c *Config, v []string) (err error) { c.Thinking, err = boolean(v[0]); return err }},
	{Name: "tokens", Example: "128",
		Help: "generate `N` tokens in each sample (default 128)",
		set:  func(c *Config, v []string) (err error) { c.Tokens, err = count(v[0], 2, maxTokens); return err }},
	{Name: "runs", Example: "12",
		Help: "take `N` samples of each cell (default auto: until the intervals are tight or the budget is spent)",
		set:  func(c *Config, v []string) (err error) { c.Runs, err = countOrAuto(v[0], maxRuns); return err }},
	{Name: "budget", Example: "5m",
		Help: "most wall `TIME` to measure for (default auto: 50s, or one round if that is longer; none with --runs)",
		set:  func(c *Config, v []string) (err error) { c.Budget, err = duration(v[0]); return err }},
	{Name: "timeout", Example: "2m",
		Help: "fail a cell whose engine is silent for this `TIME` (default auto: 1m between tokens, and from 10m to load or prefill)",
		set:  func(c *Config, v []string) (err error) { c.Timeout, err = duration(v[0]); return err }},
	{Name: "shard", Example: "2/4",
		Help: "measure part `I/N` of the grid, counting from 1; merge joins the parts",
		set:  func(c *Config, v []string) (err error) { c.Shard, err = shard(v[0]); return err }},
	{Name: "out", Example: "result.jsonl",
		Help: "save the samples to this new `FILE` (default under .decodebench/runs/)",
		set:  func(c *Config, v []string) error { c.Out = v[0]; return nil }},
	{Name: "format", Example: "json",
		Help: "`FORMAT` of the report: table, json, csv or md; for results also html, svg and gobench; for a verdict also html and junit (default table)",
		set: func(c *Config, v []string) (err error) {
			c.Format, err = choice(v[0], "table", "json", "csv", "md", "junit", "html", "svg", "gobench")
			return err
		}},
	{Name: "dry-run", Example: "true", Bare: "true",
		Help: "list the cells with their memory and time, and measure nothing",
		set:  func(c *Config, v []string) (err error) { c.DryRun, err = boolean(v[0]); return err }},
	{Name: "resume", Example: "result.jsonl", Bare: Auto,
		Help: "go on with a saved `FILE`; alone, with --out or else the newest run",
		set:  func(c *Config, v []string) error { c.Resume = resume(v[0]); return nil }},
}

var keySeparators = strings.NewReplacer("-", "_", " ", "_")

// yamlName returns a key as the documentation writes it in YAML.
func yamlName(name string) string { return keySeparators.Replace(strings.ToLower(name)) }

// findKey returns the index of a key in any spelling, or −1.
func findKey(name string) int {
	return slices.IndexFunc(keys, func(k Key) bool { return strings.ReplaceAll(k.Name, "-", "_") == yamlName(name) })
}

// nearestKey returns the key that name was most likely meant to be, as YAML spells it.
func nearestKey(name string) string {
	name = strings.ToLower(name[:min(len(name), 64)])
	distance := func(k Key) int {
		if strings.Contains(name, k.Name) || len(name) > 1 && strings.HasPrefix(k.Name, name) {
			return 1
		}
		return levenshtein.ComputeDistance(strings.ReplaceAll(name, "_", "-"), k.Name)
	}
	nearest := slices.MinFunc(keys, func(a, b Key) int {
		if distance(a) == distance(b) {
			return len(b.Name) - len(a.Name)
		}
		return distance(a) - distance(b)
	})
	return strings.ReplaceAll(nearest.Name, "-", "_")
}
