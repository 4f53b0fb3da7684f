package llamacpp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// properties is the answer to /props.
type properties struct {
	Build        string `json:"build_info"`
	ModelPath    string `json:"model_path"`
	ChatTemplate string `json:"chat_template"`
	Defaults     struct {
		Context int `json:"n_ctx"`
	} `json:"default_generation_settings"`
}

// discover fills in info from what the server itself reports.
func (s *session) discover(ctx context.Context, l *launcher, asked engine.Settings) error {
	var props properties
	if err := s.Get(ctx, "/props", &props); err != nil {
		return err
	}
	s.log, s.hasTemplate = parseLoadLog(s.Log()), props.ChatTemplate != "" // the log may have been behind
	found := server.Undiscovered()
	found.Model, found.Context = path.Base(strings.ReplaceAll(cmp.Or(props.ModelPath, asked.Model), `\`, "/")), props.Defaults.Context
	found.Backend, found.Threads = cmp.Or(s.log.backend, found.Backend), cmp.Or(s.log.threads, found.Threads)
	s.info = engine.Info{Name: "llama.cpp", Version: cmp.Or(props.Build, s.log.build), Command: s.Command(), Details: map[string]string{}}
	if len(s.log.contexts) > 0 {
		found.KVType = cmp.Or(s.log.contexts[0].kvType, found.KVType)
		s.info.Details["flash_attention"] = s.log.contexts[0].flashAttention
	}
	if l.configures() {
		s.headerTellsKV = shapeOf(asked.Model).Known()
		if err := s.checkPlacement(asked.Backend, slices.Contains(l.Fixed(), "backend")); err != nil {
			return err
		}
	}
	if l.configures() && !slices.Contains(l.Fixed(), "draft") {
		found.Draft, found.Drafter = asked.Draft, asked.Drafter
	} else if err := s.probeDrafting(ctx, &found); err != nil {
		return err
	}
	s.info.Settings = s.Settle(found)
	s.describeBuild()
	return nil
}

func (s *session) checkPlacement(asked string, usersChoice bool) error {
	switch {
	case s.log.backend == "":
		return engine.Unsupported("llama-server's log does not say where the model is; leave its logging as it is by default")
	case s.log.backend == "cpu" && asked != "cpu" && !usersChoice:
		return fmt.Errorf("llama-server fell back to the CPU where %s was asked for; use a build for %[1]s, and see decodebench doctor", asked)
	}
	return nil
}

// vectorFeatures pairs what system_info may list with what this CPU may have.
var vectorFeatures = []struct {
	name    string
	feature cpuid.FeatureID
}{{"AVX2", cpuid.AVX2}, {"AVX512", cpuid.AVX512F}, {"DOTPROD", cpuid.ASIMDDP}}

func (s *session) describeBuild() {
	if s.log.systemInfo != "" {
		s.info.Details["system_info"] = strings.Trim(s.log.systemInfo, "|\" \r\n")
	}
	if s.log.backend != "cpu" && s.log.offloaded < s.log.layers {
		s.info.Warnings = append(s.info.Warnings, fmt.Sprintf(
			"Only %d of %d layers are on the GPU, so the CPU sets the pace; use a smaller model or context, or raise -ngl.", s.log.offloaded, s.log.layers))
	}
	if unused := unusedFeatures(s.log.systemInfo, cpuid.CPU.Has); s.log.backend == "cpu" && len(unused) > 0 {
		s.info.Warnings = append(s.info.Warnings, fmt.Sprintf(
			"This llama-server was built without %s, which this CPU has, and may run at half speed or less; build it on this machine.", strings.Join(unused, " and ")))
	}
}

func unusedFeatures(systemInfo string, cpuHas func(cpuid.FeatureID) bool) (names []string) {
	for _, v := range vectorFeatures {
		if systemInfo != "" && cpuHas(v.feature) && !strings.Contains(systemInfo, v.name+" = 1") {
			names = append(names, v.name)
		}
	}
	return names
}

// probeDrafting finds the draft depth of a server that we did not configure. No route gives it, so
// it is the most that one step drafts on a text so predictable that no drafter gives up early.
func (s *session) probeDrafting(ctx context.Context, found *engine.Settings) error {
	s.info.Settings.Draft = engine.UnknownCount
	depth := 0
	request := engine.Request{Text: strings.Repeat("one two three four five six seven eight nine ten\n", 6), MaxTokens: 72, IgnoreEOS: true}
	result, err := s.Generate(ctx, request, func(d engine.Delivery) {
		if d.Steps == 1 {
			depth = max(depth, d.Drafted)
		}
	})
	if err != nil {
		return err
	}
	var slots []struct {
		Speculative bool
		Params      struct {
			Types string `json:"speculative.types"`
		}
	}
	_ = s.Get(ctx, "/slots", &slots) // the route may be turned off
	drafts := result.Totals != nil && result.Totals.Drafted > 0
	if drafts {
		depth = len(result.Totals.DraftedAt)
	}
	for _, slot := range slots {
		drafts = drafts || slot.Speculative
		for kind, drafter := range map[string]string{"draft-mtp": engine.DrafterMTP, "ngram": engine.DrafterNgram, "draft-simple": "model"} {
			if strings.Contains(slot.Params.Types, kind) && strings.Count(slot.Params.Types, ",") < 2 {
				found.Drafter = drafter
			}
		}
	}
	if depth > 0 || !drafts {
		found.Draft = depth
	}
	return nil
}
