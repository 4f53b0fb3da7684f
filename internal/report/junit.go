package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/decodebench/decodebench/internal/check"

	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/internal/textfile"
	"github.com/decodebench/decodebench/results"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Seconds  *float64    `xml:"time,attr,omitempty"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a case for each test. A regression is a failure, and an inconclusive one is skipped.
func writeJUnit(w io.Writer, c compare.Comparison) error {
	suite := junitSuite{Name: "decodebench", Seconds: c.Seconds}
	var cells []results.Cell
	for _, change := range c.Changes {
		cells = append(cells, change.Cell)
	}
	for _, b := range c.Budgets {
		cells = append(cells, b.Cell)
	}
	for _, checked := range c.Checks {
		cells = append(cells, checked.Cell)
	}
	varying := pairing.Varying(cells)
	add := func(metric string, cell results.Cell, from *int, verdict compare.Verdict, explanation string) {
		explanation = textfile.Printable(explanation)
		test := junitCase{Class: "decodebench." + metric, Name: textfile.Printable(metric + ": " + pairing.Label(cell, from, varying))}
		switch message := (&junitMessage{explanation, explanation}); verdict {
		case compare.Regression:
			test.Failure, suite.Failures = message, suite.Failures+1
		case compare.Inconclusive:
			test.Skipped, suite.Skipped = message, suite.Skipped+1
		default:
			test.Output = explanation
		}
		suite.Cases, suite.Tests = append(suite.Cases, test), suite.Tests+1
	}
	for _, change := range c.Changes {
		add(change.Metric, change.Cell, change.FromContext, change.Verdict, change.Explanation)
	}
	for _, b := range c.Budgets {
		add(b.Name, b.Cell, nil, b.Verdict, b.Explanation)
	}
	for _, checked := range c.Checks {
		verdict := map[check.Status]compare.Verdict{check.Fail: compare.Regression, check.Unsupported: compare.Inconclusive}[checked.Status]
		add(checked.Name, checked.Cell, nil, verdict, strings.TrimSpace(checked.Detail+" "+checked.Command))
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
