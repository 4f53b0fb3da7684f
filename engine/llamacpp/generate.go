package llamacpp

import (
	"context"
	"errors"
	"time"

	"github.com/decodebench/decodebench/internal/completions"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// An event is one message of /completion's stream. Its counts are cumulative.
type event struct {
	Content   string
	Tokens    []engine.Token
	Stop      bool
	Truncated bool
	Predicted int `json:"tokens_predicted"`
	Evaluated int `json:"tokens_evaluated"`
	Timings   *timings
	// Probabilities has an entry for the event's token, which is empty if that was a draft.
	Probabilities []struct {
		Top []engine.LogProb `json:"top_logprobs"`
	} `json:"completion_probabilities"`
}

type timings struct {
	Computed    int     `json:"prompt_n"`
	PromptMS    float64 `json:"prompt_ms"`
	Predicted   int     `json:"predicted_n"`
	PredictedMS float64 `json:"predicted_ms"`
	Drafted     int     `json:"draft_n"`
	Accepted    int     `json:"draft_n_accepted"`
	ByDepth     []struct {
		Drafted  int `json:"draft_n"`
		Accepted int `json:"draft_n_accepted"`
	} `json:"draft_by_depth"` // ik_llama.cpp's
}

func completionRequest(r engine.Request) map[string]any {
	var prompt any = r.Prompt
	if len(r.Prompt) == 0 {
		prompt = r.Text
	}
	body := map[string]any{
		"prompt": prompt, "n_predict": r.MaxTokens, "temperature": r.Temperature, "seed": r.Seed, "ignore_eos": r.IgnoreEOS,
		"samplers": []string{"temperature"}, "top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1,
		"stream": true, "timings_per_token": true, "cache_prompt": !r.Fresh,
	}
	if r.LogProbs > 0 {
		body["n_probs"] = r.LogProbs
	}
	if r.Grammar != nil { // only EOS may follow the value
		body["json_schema"], body["ignore_eos"] = r.Grammar.Schema, false
	}
	return body
}

func (s *session) Generate(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	if err := completions.CheckGrammar(request.Grammar); err != nil {
		return engine.Result{}, err
	}
	steps := stepper{depth: s.info.Settings.Draft, deliver: deliver}
	var last *event
	err := server.Stream(ctx, s.Server, "/completion", completionRequest(request), func(e *event) error {
		last = e
		steps.take(e)
		return nil
	})
	switch {
	case server.RefusedItsOutput(err):
		return engine.Result{}, engine.Mark(errors.New("llama-server refused the model's own output, which was not UTF-8; lower --temperature"), engine.ErrSpoiled)
	case err != nil:
		return engine.Result{}, err
	case last == nil || !last.Stop || last.Timings == nil:
		return engine.Result{}, s.Broken(ctx, "it ended before its last event")
	case last.Truncated:
		return engine.Result{}, engine.Mark(errors.New("llama-server ran out of context and cut the prompt or the output; give it a larger -c"), engine.ErrTooLarge)
	}
	t := last.Timings
	result := engine.Result{
		PromptTokens: last.Evaluated, CachedTokens: max(0, last.Evaluated-t.Computed), Memory: s.memory(last.Evaluated),
		// The raw time, and never predicted_per_second: some builds divide N tokens by the time of N − 1.
		Prefill: time.Duration(t.PromptMS * float64(time.Millisecond)), Decode: time.Duration(t.PredictedMS * float64(time.Millisecond)),
	}
	result.Recount, result.Totals = steps.settle(t)
	return result, nil
}
