package imports

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

const sharedWarning = "Requests ran at the same time, so this is the speed of one among several; measure with a concurrency of 1 for a single stream's."

// A benchyTest is a request of a prompt after depth tokens, sent so many times at once. One that
// has no prompt only fills the server's cache.
type benchyTest struct {
	prompt, generated, depth, concurrency int
	promptID                              string
}

func (r *reader) addBenchy(x *row, test benchyTest) *measurement {
	m := r.add(x, withoutFolders(x.text("model")))
	m.Context, m.when = test.depth+test.prompt, r.timeOf(x, "timestamp")
	if test.generated > 0 {
		m.settings["tokens"] = strconv.Itoa(test.generated)
	}
	if test.promptID != "" {
		m.Workload = test.promptID
	}
	if test.concurrency > 1 {
		m.settings["concurrency"], m.Warnings = strconv.Itoa(test.concurrency), []string{sharedWarning}
	}
	return m
}

func readBenchy(r *reader, rows []*row) {
	var prompt *row
	for _, x := range rows {
		if x.isJSON && x.has("benchmarks") {
			r.readBenchyJSON(x)
		} else if test, generates := benchyTestOf(x); !generates {
			prompt = x
		} else {
			r.readBenchyRows(prompt, x, test)
			prompt = nil
		}
	}
}

var benchyLabel = regexp.MustCompile(`(?i)^(?:(\S+)\s+)?(?:ctx_(pp|tg)|(pp|tg)(\d{1,9}))(?:\s*@\s*d(\d{1,9}))?(?:\s*\(c(\d{1,9})\))?$`)

func benchyTestOf(x *row) (_ benchyTest, generates bool) {
	match := benchyLabel.FindStringSubmatch(x.text("test", "test_name"))
	if match == nil {
		x.fail("the test %.40q is not like pp2048, tg32 @ d4096 or tg32 (c2); take this row out", x.text("test", "test_name"))
		return benchyTest{}, false
	}
	test := benchyTest{promptID: match[1], depth: atoi(match[5]), concurrency: atoi(match[6])}
	if generates = strings.EqualFold(match[2]+match[3], "tg"); generates {
		test.generated = atoi(match[4])
	} else {
		test.prompt = atoi(match[4])
	}
	return test, generates
}

// readBenchyRows reads a tg row, whose context is known only from the pp row before it.
func (r *reader) readBenchyRows(prompt, x *row, test benchyTest) {
	var before benchyTest
	if prompt != nil {
		before, _ = benchyTestOf(prompt)
	}
	if prompt == nil || before.depth != test.depth || before.concurrency != test.concurrency || x.text("t_s_req", "t_s", "t_s_req_mean", "t_s_mean") == "" {
		r.note("A tg row that has no speed, or no pp row just above it to give its context, is left out.")
		return
	}
	test.prompt = before.prompt
	m, speeds := r.addBenchy(x, test), []string{"t_s_req", "t_s_req_mean", "t_s", "t_s_mean"}
	mean, deviation := x.figure(speeds...)
	x.setSpeed(&m.ImportedFigures, mean, cmp.Or(deviation, x.number("t_s_req_std", "t_s_std")), nil)
	m.PrefillTPS, m.TTFTMS = prompt.number(speeds...), prompt.number("e2e_ttft_ms", "e2e_ttft_mean")
}

type benchyMetric struct {
	Mean, Std *float64
	Values    []float64
}

func (r *reader) readBenchyJSON(x *row) {
	var benchmarks []struct {
		Concurrency int
		Depth       uint32       `json:"context_size"`
		Prompt      uint32       `json:"prompt_size"`
		Generated   uint32       `json:"response_size"`
		FillsCache  bool         `json:"is_context_prefill_phase"`
		PromptID    string       `json:"prompt_id"`
		Decode      benchyMetric `json:"tg_req_throughput"`
		Prefill     benchyMetric `json:"pp_req_throughput"`
		TTFT        benchyMetric `json:"e2e_ttft"`
	}
	x.decode("benchmarks", &benchmarks)
	for _, b := range benchmarks {
		if b.Decode.Mean == nil {
			r.note("A benchmark that has no tg_req_throughput is left out.")
			continue
		}
		if b.FillsCache {
			b.Prompt = 0
		}
		if b.Concurrency > 1 { // requests that ran together are not independent
			b.Decode.Values = nil
		}
		m := r.addBenchy(x, benchyTest{int(b.Prompt), int(b.Generated), int(b.Depth), b.Concurrency, b.PromptID})
		x.setSpeed(&m.ImportedFigures, b.Decode.Mean, b.Decode.Std, b.Decode.Values)
		m.PrefillTPS, m.TTFTMS = b.Prefill.Mean, b.TTFT.Mean
	}
}
