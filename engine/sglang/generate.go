package sglang

import (
	"cmp"
	"context"
	"slices"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

// An event of /generate holds all the tokens so far, or only the new ones, as the server was started.
type event struct {
	Text    string
	IDs     []engine.Token `json:"output_ids"`
	Account account        `json:"meta_info"`
}

// An account is the request's own. Its figures of speculation come with the last event.
type account struct {
	Prompt int                   `json:"prompt_tokens"`
	Tokens int                   `json:"completion_tokens"`
	Cached *int                  `json:"cached_tokens"`
	Finish struct{ Type string } `json:"finish_reason"`
	// LogProbs has, for each token, lists that start with a log-probability and an id.
	LogProbs [][][]any `json:"output_top_logprobs"`

	Steps     int   `json:"spec_verify_ct"`
	Drafted   int   `json:"spec_num_proposed_drafts"`
	Accepted  *int  `json:"spec_num_correct_drafts"`
	Histogram []int `json:"spec_correct_drafts_histogram"` // steps, by the tokens that they accepted
	// Earlier releases have these names, and some have both.
	OldDrafted   int   `json:"spec_draft_token_num"`
	OldAccepted  *int  `json:"spec_accept_token_num"`
	OldHistogram []int `json:"spec_accept_histogram"`
}

// Generate uses SGLang's own route, since its OpenAI routes leave out the figures of speculation.
func (c *client) Generate(ctx context.Context, request engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	if err := completions.CheckGrammar(request.Grammar); err != nil {
		return engine.Result{}, err
	}
	var last account
	var text string
	made := 0
	err := server.Stream(ctx, c.Server, "/generate", body(request), func(e *event) error {
		if count := e.Account.Tokens - made; count > 0 {
			d := engine.Delivery{Tokens: count}
			if len(e.IDs) >= count {
				d.IDs = e.IDs[len(e.IDs)-count:]
			}
			d.LogProbs = e.Account.lastLogProbs(count)
			deliver(d)
			made += count
		}
		if last = e.Account; len(e.IDs) >= e.Account.Tokens {
			text = ""
		}
		text += e.Text
		return nil
	})
	if err != nil {
		return engine.Result{}, err
	}
	result := engine.Result{PromptTokens: last.Prompt, CachedTokens: engine.UnknownCount, Totals: c.totals(last), Memory: c.memory}
	if request.Grammar != nil {
		result.Text = text
	}
	if last.Cached != nil {
		result.CachedTokens = *last.Cached
	}
	if result.Stopped, err = completions.Ending(ctx, c.Server, last.Finish.Type, made, request.MaxTokens); err == nil && (made == 0 || last.Prompt == 0) {
		err = completions.ErrNoCount
	}
	return result, err
}

func body(r engine.Request) map[string]any {
	sampling := map[string]any{
		"max_new_tokens": r.MaxTokens, "ignore_eos": r.IgnoreEOS, "temperature": r.Temperature, "sampling_seed": r.Seed,
		"top_p": 1, "top_k": -1, "min_p": 0, "presence_penalty": 0, "frequency_penalty": 0, "repetition_penalty": 1,
	}
	body := map[string]any{"stream": true, "sampling_params": sampling}
	if r.LogProbs > 0 {
		body["return_logprob"], body["top_logprobs_num"] = true, r.LogProbs
	}
	if r.Grammar != nil { // only EOS may follow the value
		sampling["json_schema"], sampling["ignore_eos"] = string(r.Grammar.Schema), false
	}
	if len(r.Prompt) > 0 {
		body["input_ids"] = r.Prompt
	} else {
		body["text"] = r.Text
	}
	return body
}

func (a account) lastLogProbs(count int) (all [][]engine.LogProb) {
	if len(a.LogProbs) < count {
		return nil
	}
	for _, entries := range a.LogProbs[len(a.LogProbs)-count:] {
		var top []engine.LogProb
		for _, entry := range entries {
			if len(entry) >= 2 {
				value, _ := entry[0].(float64)
				id, _ := entry[1].(float64)
				top = append(top, engine.LogProb{Token: engine.Token(id), Value: float32(value)})
			}
		}
		all = append(all, top)
	}
	return all
}

func (c *client) totals(a account) *engine.Totals {
	depth := c.info.Settings.Draft
	if a.Steps == 0 {
		if depth != 0 && a.Tokens > 1 {
			return nil
		}
		return &engine.Totals{Steps: a.Tokens - 1}
	}
	// The oldest releases give only the steps, from which the rest follows.
	t := &engine.Totals{
		Steps: a.Steps, Drafted: cmp.Or(a.Drafted, a.OldDrafted, a.Steps*depth),
		Accepted: *cmp.Or(a.Accepted, a.OldAccepted, new(max(0, a.Tokens-1-a.Steps))),
	}
	if t.Drafted < t.Accepted { // the depth is unknown too
		return nil
	}
	histogram := a.Histogram
	if histogram == nil {
		histogram = a.OldHistogram
	}
	if c.chain && len(histogram) > 0 && len(histogram) <= depth+1 && t.Drafted == t.Steps*depth {
		t.DraftedAt, t.AcceptedAt = slices.Repeat([]int{t.Steps}, depth), make([]int, depth)
		for accepted, steps := range histogram {
			for position := range accepted {
				t.AcceptedAt[position] += steps
			}
		}
	}
	return t
}
