package vllm

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

// A plan is how to reach the server.
type plan struct {
	target  engine.Target
	recipe  server.Recipe
	threads int // those that the recipe sets, or UnknownCount
}

// planFor passes no backend: each build of vLLM has one.
func planFor(target engine.Target, s engine.Settings) (p plan, err error) {
	p = plan{target, server.Recipe{Ready: completions.ModelsPath, KeyVariables: []string{"VLLM_API_KEY"}}, engine.UnknownCount}
	if !completions.Ours(target) {
		return p, nil
	}
	if err := completions.CheckAsked("vLLM", s.Backend); err != nil {
		return p, err
	}
	options, err := completions.KVOptions("vLLM", s.KVType, "fp8")
	if err != nil {
		return p, err
	}
	if s.Context > 0 {
		options = append(options, []string{"--max-model-len", strconv.Itoa(s.Context)})
	}
	if s.Draft > 0 && !completions.Given(target.Command, "-sc") {
		config, err := speculation(s)
		if err != nil {
			return p, err
		}
		options = append(options, []string{"--speculative-config", config})
	}
	p.recipe.Args = completions.Defaults(target.Command, append(options, []string{"--enable-prefix-caching"}))
	p.recipe.Harness = append(completions.Defaults(target.Command, [][]string{{"--enable-prompt-tokens-details"}}), completions.Listen...)
	if s.Backend == "cpu" && s.Threads > 0 && !completions.Sets(target.Env, "VLLM_CPU_OMP_THREADS_BIND", "OMP_NUM_THREADS") {
		// Left to bind its threads, vLLM also chooses their number.
		p.recipe.Env, p.threads = []string{"VLLM_CPU_OMP_THREADS_BIND=nobind", "OMP_NUM_THREADS=" + strconv.Itoa(s.Threads)}, s.Threads
	}
	p.target.Command = serving(target.Command)
	if s.Model == "" && server.Mentions(p.target, "model") {
		return p, errors.New("vLLM needs a model; give one with --model")
	}
	return p, nil
}

func speculation(s engine.Settings) (string, error) {
	config := map[string]any{"method": s.Drafter, "num_speculative_tokens": s.Draft}
	switch path, isModel := strings.CutPrefix(s.Drafter, engine.DrafterModel); {
	case isModel:
		config["method"], config["model"] = "draft_model", path
	case s.Drafter == engine.DrafterNgram:
		config["prompt_lookup_min"], config["prompt_lookup_max"] = 2, 4
	case s.Drafter != engine.DrafterMTP:
		return "", engine.Unsupported("vLLM has no drafter %q; use mtp, ngram or model:PATH, or give it --speculative-config", s.Drafter)
	}
	text, err := json.Marshal(config)
	return string(text), err
}

// serving adds to a command whatever it lacks of `serve MODEL`, which must precede vLLM's flags.
func serving(command []string) []string {
	command = slices.Clone(command)
	isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
	named := completions.Given(command, "--model")
	if slices.ContainsFunc(command, func(word string) bool { return strings.HasSuffix(word, ".api_server") }) {
		if named {
			return command
		}
		return append(command, "--model", "{model}")
	}
	at := slices.Index(command, "serve")
	if at < 0 {
		// The program may follow a wrapper, as in `uv run vllm`.
		at = max(1, 1+slices.IndexFunc(command, func(word string) bool { return filepath.Base(word) == "vllm" }))
		command = slices.Insert(command, at, "serve")
	}
	if named || at+1 < len(command) && !isFlag(command[at+1]) {
		return command
	}
	return slices.Insert(command, at+1, "{model}")
}
