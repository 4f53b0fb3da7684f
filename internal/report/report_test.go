package report

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func summary(t *testing.T) results.Summary {
	file, err := results.Open("../../results/testdata/v1.jsonl")
	testkit.Must(t, err)
	return file.Summarize()
}

func render(t *testing.T, format string, s results.Summary) string {
	var out strings.Builder
	testkit.Must(t, Runs(&out, format, Run{Summary: s}))
	return out.String()
}

func TestGoldenPages(t *testing.T) {
	for _, format := range []string{Table, Markdown} {
		assertGolden(t, "testdata/v1."+format, render(t, format, summary(t)))
	}
}

func assertGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		testkit.Must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	if want, _ := os.ReadFile(path); got != string(want) {
		t.Errorf("%s differs; if that is meant, run with -update. Got:\n%s", path, got)
	}
}

// Users' scripts read these names.
func TestJSONAndCSVHaveThePromisedFields(t *testing.T) {
	asJSON := render(t, JSON, summary(t))
	header, _, _ := strings.Cut(render(t, CSV, summary(t)), "\n")
	for field := range strings.FieldsSeq(`engine model backend workload drafter kv_type threads params context draft status warnings
		decode_tps decode_tps_low decode_tps_high step_ms tokens_per_step acceptance_rate acceptance_by_position speedup
		gap_p50_ms gap_p99_ms prefill_tps ttft_ms kv_bytes kv_allocated_bytes recurrent_bytes draft_kv_bytes peak_rss_bytes peak_device_bytes`) {
		if !strings.Contains(asJSON, "\n      \""+field+"\": ") || !strings.Contains(","+header+",", ","+field+",") {
			t.Errorf("%s is missing", field)
		}
	}
}

func TestAUsersTextStaysText(t *testing.T) {
	s := summary(t)
	s.Cells[0].Workload = "=cmd|<b>[a](http://b)\x1b[2J\n"
	for format, want := range map[string]string{
		Table:    "=cmd|<b>[a](http://b)\ufffd[2J ",
		Markdown: `=cmd\|\<b\>\[a\](http\://b)`,
		CSV:      ",'=cmd|",
	} {
		if got := render(t, format, s); !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
			t.Errorf("%s lacks %q:\n%s", format, want, got)
		}
	}
}

func TestAResultWithNoCellsPrints(t *testing.T) {
	for _, format := range []string{Table, Markdown, JSON, CSV} {
		if render(t, format, (&results.File{}).Summarize()) == "" {
			t.Errorf("%s is empty", format)
		}
	}
}
