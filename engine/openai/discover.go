package openai

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/server"
)

const (
	probeTokens      = 32
	probeTemperature = 0.7
	probeAttempts    = 3
)

// probeText repeats itself, so that a drafter that works from the context has something to draft.
var probeText = "Copy this code exactly.\n\n" + strings.Repeat("func add(a, b int) int {\n\treturn a + b\n}\n\n", 4)

// losses say what it costs when a server rejects a field.
var losses = []struct{ field, warning string }{
	{"ignore_eos", "the server rejects ignore_eos, so replies may end early; ask for fewer --tokens if they do"},
	{"seed", "the server rejects a seed, so samples cannot be repeated; use --temperature 0 if they must be"},
	{"chat_template_kwargs", "the server rejects chat_template_kwargs, so the thinking mode is its default; set that on the server"},
}

func (c *client) discover(ctx context.Context, name string) error {
	model, err := completions.FindModel(ctx, c.Server, name)
	if err != nil {
		return err
	}
	if c.dialect, err = c.negotiate(ctx, model.Name); err != nil {
		return err
	}
	reply, err := c.probe(ctx)
	if err != nil {
		return err
	}
	found := server.Undiscovered()
	found.Model, found.Context, found.Draft = model.Name, model.Context, depthOf(reply.Totals)
	c.info = engine.Info{
		Name: "openai", Version: reply.Fingerprint, Settings: c.Settle(found), Command: c.Command(),
		Details: map[string]string{"route": c.dialect.path},
	}
	completions.Note(c.info.Details, "owned_by", model.Owner)
	completions.Note(c.info.Details, "rejected_fields", strings.Join(c.dialect.dropped, ","))
	c.info.Details["ignore_eos"] = strconv.FormatBool(!slices.Contains(c.dialect.dropped, "ignore_eos"))
	for _, loss := range losses {
		if slices.Contains(c.dialect.dropped, loss.field) {
			c.info.Warnings = append(c.info.Warnings, loss.warning)
		}
	}
	return nil
}

// probe generates a little, and again if the text hid the steps. If every text is spoiled, the
// server has still been seen to work, and the reply is empty.
func (c *client) probe(ctx context.Context) (best completions.Reply, err error) {
	for seed := range uint32(probeAttempts) {
		request := engine.Request{Text: probeText, MaxTokens: probeTokens, Temperature: probeTemperature, Seed: seed + 1, IgnoreEOS: true}
		reply, err := c.complete(ctx, c.dialect, request, func(engine.Delivery) {})
		switch {
		case errors.Is(err, engine.ErrSpoiled):
		case err != nil || reply.Totals == nil || depthOf(reply.Totals) != engine.UnknownCount:
			return reply, err
		default:
			best = reply
		}
	}
	return best, nil
}

// depthOf returns the draft depth that a probe proves. The longest draft is the server's limit only
// if all steps reached it, bar the last few, which the end of the reply cuts short.
func depthOf(t *engine.Totals) int {
	switch {
	case t == nil || t.Steps == 0:
	case t.Drafted == 0:
		return 0
	case len(t.DraftedAt) > 0:
		if depth := len(t.DraftedAt); t.DraftedAt[depth-1] >= max(2, t.Steps-depth) {
			return depth
		}
	}
	return engine.UnknownCount
}
