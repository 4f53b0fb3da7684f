package sglang

import (
	"errors"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

const (
	// reserve covers the few tokens at the end of its context that SGLang keeps from a request.
	reserve     = 8
	bindingName = "SGLANG_CPU_OMP_THREADS_BIND"
)

// recipeFor also returns the threads that the recipe sets, or UnknownCount. Prefix caching is on by
// default, and /generate always reports cached tokens.
func recipeFor(target engine.Target, s engine.Settings) (recipe server.Recipe, threads int, err error) {
	// /health waits for the warm-up, which the list of models does not.
	recipe, threads = server.Recipe{Ready: "/health", Harness: completions.Listen, KeyVariables: []string{"SGLANG_API_KEY"}}, engine.UnknownCount
	if !completions.Ours(target) {
		return recipe, threads, nil
	}
	options, err := optionsFor(target.Command, s)
	recipe.Args = completions.Defaults(target.Command, options)
	if s.Backend == "cpu" {
		recipe.Env = []string{"SGLANG_USE_CPU_ENGINE=1"}
		if s.Threads > 0 && !completions.Sets(target.Env, bindingName) { // it runs a thread on each core that it is bound to
			recipe.Env, threads = append(recipe.Env, bindingName+"=0-"+strconv.Itoa(s.Threads-1)), s.Threads
		}
	}
	return recipe, threads, err
}

func optionsFor(command []string, s engine.Settings) (options [][]string, err error) {
	if err := completions.CheckAsked("SGLang", s.Backend); err != nil {
		return nil, err
	}
	if !completions.Given(command, "--model-path", "--model") {
		if s.Model == "" {
			return nil, errors.New("SGLang needs a model; give one with --model")
		}
		options = append(options, []string{"--model-path", s.Model})
	}
	if s.Backend != engine.Unknown {
		options = append(options, []string{"--device", strings.Replace(s.Backend, "rocm", "cuda", 1)}) // PyTorch calls both cuda
	}
	if s.Context > 0 {
		options = append(options, []string{"--context-length", strconv.Itoa(s.Context + reserve)})
	}
	kv, err := completions.KVOptions("SGLang", s.KVType, "fp8_e4m3")
	if options = append(options, kv...); err != nil || s.Draft <= 0 {
		return options, err
	}
	// The tokens of a draft include the one that it starts from.
	options = append(options, []string{"--speculative-num-draft-tokens", strconv.Itoa(s.Draft + 1)})
	chain := [][]string{{"--speculative-num-steps", strconv.Itoa(s.Draft)}, {"--speculative-eagle-topk", "1"}}
	switch path, isModel := strings.CutPrefix(s.Drafter, engine.DrafterModel); {
	case isModel:
		return append(append(options, chain...), []string{"--speculative-algorithm", "STANDALONE"}, []string{"--speculative-draft-model-path", path}), nil
	case s.Drafter == engine.DrafterMTP:
		return append(append(options, chain...), []string{"--speculative-algorithm", "EAGLE"}), nil
	case s.Drafter == engine.DrafterNgram:
		return append(options, []string{"--speculative-algorithm", "NGRAM"}, []string{"--speculative-ngram-max-bfs-breadth", "1"}), nil
	}
	return nil, engine.Unsupported("SGLang has no drafter %q; use mtp, ngram or model:PATH", s.Drafter)
}
