package imports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/decodebench/decodebench/results"
)

// serveKeys are the JSON's names for what the console labels otherwise.
var serveKeys = map[string]string{
	"successful_requests": "completed", "failed_requests": "failed", "maximum_request_concurrency": "max_concurrency",
	"request_rate_configured_rps": "request_rate", "peak_concurrent_requests": "max_concurrent_requests",
	"drafts": "spec_decode_num_drafts", "draft_tokens": "spec_decode_draft_tokens", "accepted_tokens": "spec_decode_accepted_tokens",
}

func serveKey(label string) string { return cmp.Or(serveKeys[columnName(label)], columnName(label)) }

func readServe(r *reader, rows []*row) {
	for _, x := range rows {
		completed, tpot := x.needed("completed"), x.number("mean_tpot_ms")
		if completed == 0 || tpot == nil || *tpot == 0 {
			r.note("A run that has no finished request or no mean TPOT is left out.")
			continue
		}
		m := r.add(x, withoutFolders(x.text("model_id")))
		m.Context, m.when = (x.needed("total_input_tokens")+completed/2)/completed, r.timeOf(x, "date")
		x.setSpeed(&m.ImportedFigures, new(1000 / *tpot), nil, nil)
		m.TTFTMS, m.LatencyMS = x.number("mean_ttft_ms"), x.number("mean_e2el_ms")
		m.GapP50MS, m.GapP99MS = x.number("median_itl_ms", "p50_itl_ms"), x.number("p99_itl_ms")
		m.Warnings = []string{"The context is the mean length of the prompts, which may differ widely."}
		if limit := x.count("max_concurrency"); limit != 1 && completed > 1 {
			m.Warnings = append(m.Warnings, "Requests were free to overlap, so this may be the speed of one among several; run with --max-concurrency 1 for a single stream's.")
			if m.settings["concurrency"] = "unlimited"; limit > 1 {
				m.settings["concurrency"] = strconv.Itoa(limit)
			}
		}
		if rate := setting("request_rate", x.text("request_rate")); rate != "" && rate != "+Inf" {
			m.settings["request_rate"] = rate
		}
		if failed := x.count("failed"); failed > 0 {
			m.Warnings = append(m.Warnings, fmt.Sprintf("Requests that failed are not in the figures: %d.", failed))
		}
		readSpeculation(x, m)
	}
}

func readSpeculation(x *row, m *measurement) {
	drafts, drafted, accepted := x.count("spec_decode_num_drafts"), x.count("spec_decode_draft_tokens"), x.count("spec_decode_accepted_tokens")
	if drafts < 1 || drafted < 1 || accepted < 0 {
		return
	}
	var byPosition []float64
	x.decode("spec_decode_per_position_acceptance_rates", &byPosition)
	for i := 0; x.has("position_" + strconv.Itoa(i)); i++ { // the console's, in percent
		byPosition = append(byPosition, x.parse("position_"+strconv.Itoa(i), x.text("position_"+strconv.Itoa(i)))/100)
	}
	if accepted > drafted || slices.ContainsFunc(byPosition, func(rate float64) bool { return rate < 0 || rate > 1 }) {
		x.fail("more tokens are accepted than were drafted; import the tool's own file")
	}
	m.AcceptanceRate = new(float64(accepted) / float64(drafted))
	if len(byPosition) > 0 {
		m.Draft = results.Count(len(byPosition))
	}
	// vLLM divides by all drafts, however short. That is decodebench's definition only if none was short.
	if drafted == drafts*len(byPosition) {
		m.AcceptanceByPosition, m.TokensPerStep = byPosition, new(1+float64(accepted)/float64(drafts))
	}
}
