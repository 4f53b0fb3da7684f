package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"golang.org/x/perf/benchfmt"
	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func TestGoBenchHasALineForEachLaunch(t *testing.T) {
	file, err := results.Open("../../results/testdata/v1-gate.jsonl")
	testkit.Must(t, err)
	for i := range file.Header.Cells {
		file.Header.Cells[i].Workload = "my notes/a\nBenchmarkX 1 1 ns/op"
	}
	run := NewRun(file, "", GoBench)
	var out strings.Builder
	testkit.Must(t, Runs(&out, GoBench, run))
	lines := map[string][]*benchfmt.Result{}
	for reader := benchfmt.NewReader(strings.NewReader(out.String()), "out"); reader.Scan(); {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Fatal(record)
		case *benchfmt.Result:
			lines[record.Name.String()] = append(lines[record.Name.String()], record.Clone())
		}
	}
	for _, c := range run.Cells {
		launches := lines[string(benchName(c, false))]
		var tokens, seconds float64
		for _, l := range launches {
			speed, _ := l.Value("tok/s")
			tokens, seconds = tokens+float64(l.Iters), seconds+float64(l.Iters)/speed
		}
		if len(lines) != len(run.Cells) || len(launches) != c.Launches || c.Samples <= c.Launches || math.Abs(tokens/seconds / *c.DecodeTPS - 1) > 1e-4 || launches[0].GetConfig("cpu") != "AMD EPYC" {
			t.Fatalf("%d lines come to %g tok/s, for %d launches at %g:\n%s", len(launches), tokens/seconds, c.Launches, *c.DecodeTPS, &out)
		}
	}
}

// textOf returns the text of an image, which must be well formed.
func textOf(t testkit.Failer, image string) (text string) {
	for decoder := xml.NewDecoder(strings.NewReader(image)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		}
		testkit.Must(t, err)
		if data, ok := token.(xml.CharData); ok {
			text += string(data) + "\n"
		}
	}
}

func TestAnImageHasTheFiguresAndKeepsNamesAsText(t *testing.T) {
	const name = `<script>&"%d`
	s := summary(t)
	s.Stamp.Model.Name = name + "\x00\uffff"
	for image, want := range map[string]string{
		render(t, SVG, s):       "draft 2, at 4k: 4703 tok/s (3102 to 7131)",
		Run{Summary: s}.Badge(): "9680 tok/s at 512",
		verdictIn(t, SVG, func(f *results.File) { f.Header.Sides[1].Name = name }): "head, draft 3, at 8k: 485 tok/s",
	} {
		if text := textOf(t, image); !strings.Contains(text, want) || !strings.Contains(text, name) {
			t.Errorf("want %q and the name in:\n%s", want, text)
		}
	}
}

func TestAPageHasEachPartInOrder(t *testing.T) {
	s := summary(t)
	s.Cells[0].BandwidthShare = new(0.5)
	for page, parts := range map[string][]string{
		render(t, HTML, s): {
			"Decoding reaches 9680 tok/s", "plain decoding wins", "9680 tok/s (5627 to 16655)", "≈0.79x", `"level-2"`, "40% accepted; it breaks even at 65%", "Position 2, at 4k",
			"KV in use, at 4k: 2.0 MiB, reported", "Peak RSS", "draft 0, at 512: 50% of", "not cuda", "SHA-256 bb84951d57b4", "sweep --like FILE",
		},
		verdictIn(t, HTML, asSaved): {"HEAD against HEAD~1", "58% slower", "1093 → 485 tok/s", `class="threshold"`, "-57.6%", "-66.9% to -45.7%", "threshold -5.0%", "Acceptance: ", "both sides took turns"},
	} {
		for _, part := range parts {
			var found bool
			if _, page, found = strings.Cut(page, part); !found {
				t.Fatalf("%q is missing, or comes too early", part)
			}
		}
	}
}

func TestAnyFigureMayBeUnknown(t *testing.T) {
	whole := summary(t)
	testkit.Property(t, 60, func(t *rapid.T) {
		s := whole
		if s.Cells = slices.Clone(s.Cells[:rapid.IntRange(4, 8).Draw(t, "cells")]); rapid.Bool().Draw(t, "imported") {
			s.Stamp, s.Config, s.Engines = results.Stamp{}, nil, nil
			s.Cells[0].Context, s.Cells[0].RequestedContext, s.Cells[0].Launches, s.Cells[0].Draft = 0, 0, 0, -1
		}
		for i := range s.Cells {
			for field, value := range reflect.ValueOf(&s.Cells[i]).Elem().Fields() {
				if (value.Kind() == reflect.Pointer || value.Kind() == reflect.Slice) && rapid.Bool().Draw(t, field.Name) {
					value.SetZero()
				}
			}
		}
		listing, err := json.Marshal(Run{Summary: s}.Listing("a"))
		testkit.Must(t, err)
		out := strings.Builder{}
		for _, format := range []string{Table, Markdown, HTML, SVG, GoBench} {
			testkit.Must(t, Runs(&out, format, Run{Summary: s}))
		}
		for _, slip := range []string{"NaN", "Inf", "%!", "0001-01", " 0 cores", ", ,", "ZgotmplZ"} {
			if text := out.String() + string(listing); strings.Contains(text, slip) {
				at := strings.Index(text, slip)
				t.Fatal(text[max(0, at-80) : at+len(slip)])
			}
		}
	})
}

func TestALongCommentIsCutToFitAndSaysSo(t *testing.T) {
	s := summary(t)
	s.Cells = slices.Repeat(s.Cells, 256)
	got := render(t, Markdown, s)
	if len(got) > 65536 || len(got) < 50000 || !strings.Contains(got, "more lines are left out") || strings.Count(got, "</details>") != 2 || !strings.Contains(got, "--like") {
		t.Errorf("%d bytes, ending in:\n%s", len(got), got[len(got)-1000:])
	}
}

func TestThePlainFlagsGiveTheSameConfiguration(t *testing.T) {
	want := configs.OfResult(summary(t).Config)
	want.Model, want.Seed = "it's $(mine).gguf", 7
	commandsFor := func(c configs.Config) []string {
		saved, err := json.Marshal(c)
		testkit.Must(t, err)
		return Run{Summary: results.Summary{Config: saved}, path: "../private/my run.jsonl"}.repeatCommands()
	}
	commands, got := commandsFor(want), configs.Default()
	words, err := shellquote.Split(commands[1])
	testkit.Must(t, err)
	for flag := range slices.Chunk(words[2:], 2) {
		testkit.Must(t, got.Set(flag[0][2:], flag[1]))
	}
	if got.Chosen = want.Chosen; !reflect.DeepEqual(got, want) || commands[0] != "decodebench sweep --like 'my run.jsonl'" {
		t.Errorf("%q give %+v", commands, got)
	}
	if want.Engines = []string{"stdio:anything"}; len(commandsFor(want)) != 1 {
		t.Errorf("a file's own command is offered: %q", commandsFor(want))
	}
}
