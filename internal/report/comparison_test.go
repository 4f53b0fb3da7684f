package report

import (
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func verdictIn(t *testing.T, format string, change func(*results.File)) string {
	file, err := results.Open("../../results/testdata/v1-gate.jsonl")
	testkit.Must(t, err)
	change(file)
	var out strings.Builder
	testkit.Must(t, Comparison(&out, format, compare.Within(file, configs.Gate{})))
	return out.String()
}

func asSaved(*results.File) {}

func TestGoldenVerdicts(t *testing.T) {
	for _, format := range []string{Table, Markdown, JUnit} {
		assertGolden(t, "testdata/gate."+format, verdictIn(t, format, asSaved))
	}
}

// Users' scripts read these names.
func TestAVerdictHasThePromisedFields(t *testing.T) {
	var got struct {
		Verdict string
		Changes []map[string]any
	}
	testkit.Must(t, json.Unmarshal([]byte(verdictIn(t, JSON, asSaved)), &got))
	header, _, _ := strings.Cut(verdictIn(t, CSV, asSaved), "\n")
	for field := range strings.FieldsSeq("engine model backend workload drafter kv_type threads params context draft metric change low high verdict") {
		if got.Changes[0][field] == nil || !strings.Contains(","+header+",", ","+field+",") || got.Verdict != "regression" {
			t.Errorf("%s is missing, or the verdict is %q", field, got.Verdict)
		}
	}
}

func TestACommitsSubjectAndAWorkloadsNameStayText(t *testing.T) {
	const text = "<img src=x>]]>&@all\x1b[2J"
	hostile := func(f *results.File) {
		f.Header.Sides[1].Subject = text
		for i, c := range f.Header.Cells {
			if c.Draft > 0 {
				f.Header.Cells[i].Workload = text
			}
		}
	}
	if page := verdictIn(t, Markdown, hostile); strings.Count(page, "<img") != strings.Count(page, `\<img src=x\>\]\]\>\&\@all`) || !strings.Contains(page, "img") || strings.Contains(page, "\x1b") {
		t.Errorf("got:\n%s", page)
	}
	var suites struct {
		Suite junitSuite `xml:"testsuite"`
	}
	testkit.Must(t, xml.Unmarshal([]byte(verdictIn(t, JUnit, hostile)), &suites))
	if cases := suites.Suite.Cases; len(cases) != suites.Suite.Tests || !strings.Contains(cases[len(cases)-1].Name, "<img src=x>]]>&@all") {
		t.Errorf("got %+v", suites)
	}
}
