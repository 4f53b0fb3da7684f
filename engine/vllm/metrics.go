package vllm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
)

const (
	// flushTime is how long after a reply its counters may take to appear.
	flushTime     = 2 * time.Second
	flushInterval = 20 * time.Millisecond
	deepestDraft  = 1 << 10
)

var errShared = engine.Mark(
	errors.New("another client used vLLM during the sample, and its counters cannot tell the two apart; measure an idle server"), engine.ErrSpoiled)

// metrics are what /metrics says, summed over the server's engines and all its clients.
type metrics struct {
	exported                  bool // whether the server keeps statistics
	generated                 int
	drafts, drafted, accepted int
	acceptedAt                []int // one for each position of a draft
	cache                     map[string]string
}

func (c *client) scrape(ctx context.Context) (metrics, error) {
	text, err := c.Text(ctx, "/metrics")
	if err != nil {
		return metrics{}, err
	}
	return parseMetrics(text)
}

func parseMetrics(text string) (metrics, error) {
	// Without their TYPE lines, counters and gauges read alike, and other exporters cannot get in the way.
	var own strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "vllm:") && !strings.Contains(line, "_bucket{") {
			own.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(own.String()))
	if err != nil {
		return metrics{}, errors.New("/metrics is not in Prometheus's text format; check the URL and the kind of engine")
	}
	sum := func(name string) (total int) {
		for _, series := range families["vllm:"+name].GetMetric() {
			total += int(series.GetUntyped().GetValue())
		}
		return total
	}
	m := metrics{
		exported: families["vllm:generation_tokens_total"] != nil, generated: sum("generation_tokens_total"),
		drafts: sum("spec_decode_num_drafts_total"), drafted: sum("spec_decode_num_draft_tokens_total"),
		accepted: sum("spec_decode_num_accepted_tokens_total"), cache: map[string]string{},
	}
	for _, series := range families["vllm:spec_decode_num_accepted_tokens_per_pos_total"].GetMetric() {
		for _, label := range series.GetLabel() {
			if at, err := strconv.Atoi(label.GetValue()); label.GetName() == "position" && err == nil && at >= 0 && at < deepestDraft {
				m.acceptedAt = append(m.acceptedAt, make([]int, max(0, at+1-len(m.acceptedAt)))...)
				m.acceptedAt[at] += int(series.GetUntyped().GetValue())
			}
		}
	}
	for _, series := range families["vllm:cache_config_info"].GetMetric() {
		for _, label := range series.GetLabel() {
			m.cache[label.GetName()] = label.GetValue()
		}
	}
	return m, nil
}

// totalsSince waits until the counters hold the reply's tokens, and returns what they gained.
func (c *client) totalsSince(ctx context.Context, before metrics, reply completions.Reply) (*engine.Totals, error) {
	for deadline := time.Now().Add(flushTime); ; {
		after, err := c.scrape(ctx)
		switch gained := after.generated - before.generated; {
		case err != nil:
			return nil, err
		case gained > reply.Tokens:
			return nil, errShared
		case gained == reply.Tokens:
			return difference(before, after, reply), nil
		case time.Now().After(deadline):
			return nil, fmt.Errorf("vLLM's /metrics counted %d of the reply's %d tokens; attach to one server, not a load balancer", gained, reply.Tokens)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(flushInterval):
		}
	}
}

func difference(before, after metrics, reply completions.Reply) *engine.Totals {
	drafts, depth := after.drafts-before.drafts, len(after.acceptedAt)
	t := &engine.Totals{Drafted: after.drafted - before.drafted, Accepted: after.accepted - before.accepted}
	// Each is a lower bound: a step may draft nothing, the last may accept more than the reply has
	// room for, and a chunk may hold several steps.
	t.Steps = max(drafts, reply.Tokens-1-t.Accepted, reply.Deliveries-1)
	// vLLM does not count drafts by position, so that is known only if all were of full length.
	if drafts > 0 && t.Drafted == drafts*depth && len(before.acceptedAt) == depth {
		t.DraftedAt = slices.Repeat([]int{drafts}, depth)
		for i, count := range after.acceptedAt {
			t.AcceptedAt = append(t.AcceptedAt, count-before.acceptedAt[i])
		}
	}
	return t
}
