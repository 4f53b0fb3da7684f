package imports

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func sample(t testkit.Failer, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	testkit.Must(t, err)
	return string(data)
}

func headers(t testkit.Failer, text string) []results.Header {
	t.Helper()
	all, _, err := Read(text, "")
	testkit.Must(t, err)
	return all
}

func summaryOf(h results.Header) results.Summary { return (&results.File{Header: h}).Summarize() }

// outline writes the cells' settings, and the figures that they have.
func outline(h results.Header) string {
	var lines []string
	for _, c := range summaryOf(h).Cells {
		line := fmt.Sprint(c.Backend, " ", c.KVType, " t", c.Threads, " c", c.Context, " d", c.Draft, " ", pairing.Params(c.Cell))
		for _, f := range []*float64{c.DecodeTPS, c.DecodeTPSLow, c.DecodeTPSHigh, c.PrefillTPS, c.TTFTMS, c.AcceptanceRate, c.TokensPerStep, c.GapP99MS} {
			if f != nil {
				line += fmt.Sprintf(" %.2f", *f)
			}
		}
		if c.AcceptanceByPosition != nil {
			line += fmt.Sprint(" ", c.AcceptanceByPosition)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return h.Import.Source + ": " + strings.Join(lines, "; ")
}

func TestEachFormatGivesItsFigures(t *testing.T) {
	const (
		bench  = "llama-bench: cuda f16 t8 c0 d0 100.50 3000.50; cuda f16 t8 c4096 d0 80.25 2500.25"
		sweep  = "llama-sweep-bench: unknown unknown t6 c0 d0 50.50 800.00; unknown unknown t6 c512 d0 40.25 640.00"
		served = "unknown unknown tunknown c1280 dunknown "
		shared = "; " + served + "concurrency=2 24.00 600.00 2150.00"
		serve  = "vllm bench serve: unknown unknown tunknown c1024 d2 50.00 260.50 0.60 2.20 51.50 [0.75 0.45]"
	)
	for name, want := range map[string]string{
		// Three speeds 1 apart have a margin of 4.303 ÷ √3.
		"bench.jsonl":   "llama-bench: cuda f16 t8 c0 d0 100.50 98.05 103.02 3000.50; cuda f16 t8 c4096 d0 80.25 77.80 82.77 2500.25",
		"bench-old.csv": "llama-bench: metal f16 t4 c0 d0 n_gpu_layers=1 40.50; cpu f32 t4 c0 d0 n_gpu_layers=0 10.50",
		"benchy.json":   "llama-benchy: " + served + "30.00 27.62 32.59 900.00 1450.00" + shared,
		"benchy.md":     "llama-benchy: " + served + "30.00 900.00 1450.00" + shared,
		"benchy.csv":    "llama-benchy: " + served + "30.00 900.00 1450.00" + shared,
		"bench.csv":     bench, "bench.md": bench, "sweep.md": sweep, "sweep.jsonl": sweep, "serve.json": serve, "serve.txt": serve,
	} {
		text := sample(t, name)
		pasted := "$ run {it}\nwarn: {\"level\": 1}\ndevice 0 | uma: 1 | fp16: 1\n```\n" + strings.Replace(text, "\n", "\n\n\x1b[33mload: a | b | c, d, e\x1b[0m\n", 2) + "```\ndone\n"
		for _, text := range []string{text, pasted} {
			if all := headers(t, text); len(all) != 1 || outline(all[0]) != want {
				t.Errorf("%s gave %d results, the first\n%s, not\n%s", name, len(all), outline(all[0]), want)
			}
		}
	}
}

func TestTheStampHasOnlyWhatTheToolWrote(t *testing.T) {
	h := headers(t, sample(t, "bench.jsonl"))[0]
	if s := h.Stamp; s.Host.CPU != "Example CPU 8-Core" || s.Host.Devices[0].Name != "Example GPU 24G" || s.Model.Name != "example-8b-q4_0.gguf" ||
		s.Started.Hour() != 5 || h.Import.Engine.Version != "b6000-0a1b2c3d" || h.Import.Engine.Settings["flash_attn"] != "1" {
		t.Errorf("got %+v and %+v", s, h.Import)
	}
	h = headers(t, sample(t, "bench.md"))[0]
	if !reflect.DeepEqual(h.Stamp.Host, results.Host{}) || !h.Stamp.Started.IsZero() || h.Import.Engine.Version != "b6000-0a1b2c3d" {
		t.Errorf("got %+v and %+v", h.Stamp, h.Import)
	}
	if name := headers(t, sample(t, "bench-old.csv"))[0].Stamp.Model.Name; name != "old.gguf" {
		t.Errorf("the model is %q", name)
	}
}

var decimalPoint = regexp.MustCompile(`(\d)\.(\d)`)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	markdown, values, old := sample(t, "bench.md"), sample(t, "bench.csv"), sample(t, "bench-old.csv")
	var array []json.RawMessage
	for line := range strings.Lines(sample(t, "bench.jsonl")) {
		array = append(array, json.RawMessage(line))
	}
	indented, _ := json.MarshalIndent(array, "", "  ")
	compact, _ := json.Marshal(array)
	for name, variants := range map[string][]string{
		"bench.jsonl":   {string(indented), string(compact), strings.TrimSuffix(string(indented), "]")},
		"bench-old.csv": {strings.Replace(old, "opencl,", "", 1)},
		"bench.csv": {
			decimalPoint.ReplaceAllString(strings.NewReplacer(",", ";", `"`, "").Replace(values), "$1,$2"),
			decimalPoint.ReplaceAllString(values, "$1,$2"), strings.ReplaceAll(values, ",", "\t"), "Results,,,\n" + strings.ToUpper(values) + ",,,,\n",
		},
		"bench.md": {
			strings.ToUpper(markdown), strings.ReplaceAll(markdown, " ", "\u00a0"), strings.ReplaceAll(markdown, "±", "┬▒"), strings.ReplaceAll(markdown, "±", "+/-"), strings.ReplaceAll(markdown, "tg128", "tg 128"),
			strings.ReplaceAll("\n"+markdown, "\n", "\n12:00:01 > "), decimalPoint.ReplaceAllString(markdown, "$1,$2"),
			strings.ReplaceAll(markdown, "3000.50", "3,000.50"), strings.ReplaceAll(markdown, "tg128 @ d4096", "tg128@pp4096"),
		},
	} {
		want := outline(headers(t, sample(t, name))[0])
		for i, text := range variants {
			if got := outline(headers(t, text)[0]); got != want {
				t.Errorf("variant %d of %s gave\n%s, not\n%s", i, name, got, want)
			}
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	markdown, values, lines := sample(t, "bench.md"), sample(t, "bench.csv"), sample(t, "bench.jsonl")
	header, rows, _ := strings.Cut(values, "\n")
	for text, want := range map[string]string{
		"notes\n": "no results of llama-bench",
		markdown[:strings.Index(markdown, ".25 ± 1.00")]:             "line 6: the row has",
		strings.Replace(markdown, "100.50", "fast", 1):               `line 4: t_s is "fast ± 1.00"`,
		strings.Replace(markdown, "100.50", "0.00", 1):               "line 4: the decode speed is missing",
		strings.ReplaceAll(markdown, "tg128", "pp64"):                "no decode speed",
		strings.Replace(values, `"100.5"`, `"100,500"`, 1):           "thousands or a fraction",
		strings.Replace(values, `"100.5"`, `"100500000"`, 1):         "lost a decimal point",
		strings.Replace(lines, `"n_gen": 128`, `"n_gen" 128`, 1):     "damaged on line 2",
		"| PP | TG | B | N_KV | S_TG t/s |\n| 1 | 2 | 4 | 8 | 9.5 |": "llama-batched-bench",
		`{"header":{"format":"decodebench-result"}}`:                 "give it to report",
		header + "\n" + strings.Repeat(rows, 1025):                   "limit of 2048 cells",
	} {
		if _, _, err := Read(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatIsLeftOutIsTold(t *testing.T) {
	markdown, lines := sample(t, "bench.md"), sample(t, "bench.jsonl")
	for text, want := range map[string]string{
		strings.Replace(markdown, "  tg128 |", "pp512+tg128 |", 1):           "time prefill and decoding together",
		strings.Replace(markdown, "pp512 @ d4096", "pp512 @ d9", 1):          "Prompt tests are left out",
		strings.Replace(sample(t, "benchy.md"), "pp256 @ d1024", "pp256", 1): "no pp row just above",
		lines[:len(lines)-30]: "from line 4 on is cut short",
	} {
		if _, notes, err := Read(text, ""); err != nil || !strings.Contains(strings.Join(notes, " "), want) {
			t.Errorf("got %q and %v, want %q", notes, err, want)
		}
	}
}

func TestBuildsAreResultsOfTheirOwnAndRepeatsAreCells(t *testing.T) {
	markdown := sample(t, "bench.md")
	all := headers(t, markdown+markdown+strings.Replace(markdown, "(6000)", "(6001)", 1)+sample(t, "sweep.md"))
	if len(all) != 3 || len(all[0].Cells) != 4 || all[0].Cells[2].Params["repeat"] != "2" || len(all[1].Cells) != 2 || all[2].Import.Engine.Version != "" {
		t.Errorf("got %+v", all)
	}
}

func TestShortDraftsGiveNoAcceptanceByPosition(t *testing.T) {
	c := summaryOf(headers(t, strings.Replace(sample(t, "serve.json"), `_tokens": 1000`, `_tokens": 800`, 1))[0]).Cells[0]
	if *c.AcceptanceRate != 0.75 || c.AcceptanceByPosition != nil || c.TokensPerStep != nil {
		t.Errorf("got %+v", c)
	}
}

func TestDamagedInputIsRefusedOrGivesASoundResult(t *testing.T) {
	files, err := os.ReadDir("testdata")
	testkit.Must(t, err)
	folder := t.TempDir()
	testkit.Property(t, 300, func(t *rapid.T) {
		text := []byte(sample(t, rapid.SampledFrom(files).Draw(t, "file").Name()))
		at := int(rapid.Uint64().Draw(t, "at") * 7919 % uint64(len(text)))
		insert := rapid.SampledFrom([]string{"", "0", "-", "|", ",", "\n", "{", `"`, "e99", "±", "null"}).Draw(t, "insert")
		all, _, err := Read(string(slices.Replace(text, at, min(len(text), at+rapid.IntRange(0, 9).Draw(t, "cut")), []byte(insert)...)), "")
		for i := 0; err == nil && i < len(all); i++ {
			out, err := os.Create(filepath.Join(folder, "result"))
			testkit.Must(t, err)
			log, err := results.NewLog(out, all[i])
			testkit.Must(t, err)
			_, err = json.Marshal(log.File.Summarize())
			testkit.Must(t, err)
			testkit.Must(t, out.Close())
		}
	})
}
