package configs

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/decodebench/decodebench/internal/testkit"
)

func load(t *testing.T, text string) (Config, error) {
	c := Default()
	return c, c.Load(testkit.File(t, "sweep.yaml", text))
}

func TestContextsAndRanges(t *testing.T) {
	for text, want := range map[string][]int{
		"8k, 512,2K,512": {512, 2048, 8192},
		"1.5k,1m":        {1536, 1 << 20},
		"512..4k":        {512, 1024, 2048, 4096},
		"512..3k":        {512, 1024, 2048, 3072},
		"1k..3k+1k,100":  {100, 1024, 2048, 3072},
		"2k..2k":         {2048},
	} {
		c := Default()
		if err := c.Set("context", text); err != nil || !slices.Equal(c.Contexts, want) || !c.Chose("context") {
			t.Errorf("%q gave %v, %v; want %v", text, c.Contexts, err, want)
		}
	}
}

func TestBadValuesSayWhatToGive(t *testing.T) {
	for _, c := range [][3]string{
		{"context", "8kb", "write it like"}, {"context", "-512", "from 64 to"}, {"context", "8k..512", "runs backwards"},
		{"context", "512..8k+0", "out of range"}, {"context", "64..16m+1", "limit of 2048"}, {"context", "512,", "not a number"},
		{"context", strings.Repeat("9", 400), "out of range"}, {"draft", "1.5", "whole number"}, {"draft", "65", "from 0 to 64"},
		{"threads", "0", "from 1 to"}, {"temperature", "NaN", "from 0 to 10"}, {"seed", "-1", "whole number"},
		{"budget", "300", "with a unit"}, {"runs", "0", "from 1 to"}, {"backend", "gpu", "choose from cpu"},
		{"drafter", "model:", "choose from"}, {"format", "xml", "choose from table"}, {"model", " ", "missing"},
	} {
		config := Default()
		if err := config.Set(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %.20q: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestYAMLSaysWhateverAFlagCan(t *testing.T) {
	for _, key := range Keys() {
		var fromFlag, fromFile Config
		testkit.Must(t, fromFlag.Set(key.Name, key.Example))
		testkit.Must(t, fromFile.Load(testkit.File(t, "sweep.yaml", strings.ReplaceAll(key.Name, "-", "_")+": "+key.Example)))
		if !reflect.DeepEqual(fromFile, fromFlag) || reflect.DeepEqual(fromFlag, Config{Chosen: fromFlag.Chosen}) {
			t.Errorf("%s: the flag gives %+v and the file %+v", key.Name, fromFlag, fromFile)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "context: [512, 2k]\ndraft: 0..2\n"
	want, err := load(t, clean)
	testkit.Must(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testkit.Must(t, err)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "# a comment\n---\n" + clean + "---\n",
		"Context: 512; 2 K\nDRAFT: 0..2",
		"context:\n  - '512'\n  - 2048\ndraft: \"0,1,2\"", "context: 512,2k\ndraft: [0, &one 1, *one, 2]",
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for typed, clean := range map[string]string{
		"temperature: 0,5": "temperature: 0.5", "threshold: 2,5 %": "threshold: 0.025", "KV Type: F16;Q8_0": "kv_type: f16,q8_0",
		"threads: Auto, 4": "threads: [auto, 4]", "runs: AUTO": "runs: auto", "budget: 5M": "budget: 300s", "model: Embedded": "model: embedded",
		"context: 128,256": "context: [128, 256]",
	} {
		want, err := load(t, clean)
		testkit.Must(t, err)
		if got, err := load(t, typed); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", typed, got, err)
		}
	}
}

func TestBadFilesNameTheLineAndTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"draft: 1\n\ncontxt: 512":     `line 3: "contxt": no such key; did you mean "context"?`,
		"kvtype: f16":                 `did you mean "kv_type"?`,
		"drafters: {a: b}":            `did you mean "drafter"?`,
		"temp: 0":                     `did you mean "temperature"?`,
		"kv_type: f16\nkv-type: q8_0": "line 2: \"kv-type\": it is already set on line 1",
		"context:":                    "a value is missing",
		"context: {from: 512}":        "a value or a flat list",
		"context: 65,536":             "is 65,536 one number?",
		"context: 512, 131,072":       "is 131,072 one number?",
		"seed: 1\nSeed: 2":            "already set on line 1",
		"```yaml\nseed: 1\n```":       "line 1 is a Markdown fence",
		"seed: 1\nruns:\u00a02":       "line 2 has a no-break space",
		"seed: [1, 2]":                "takes one value",
		"draft:\n\t- 1":               "line 2",
		"\n":                          "is empty",
		"- 512":                       "not a set of keys",
		"seed: 1\n---\nseed: 2":       "second document",
		"GGUF\x00\x01":                "not UTF-8",
		strings.Repeat("#", 2<<20):    "over the limit of 1.0 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestPresetsLoadAndFit(t *testing.T) {
	if got, want := Presets(), []string{"check", "ci-cpu", "ci-gpu", "draft-depth", "long-context", "multi-turn", "quick", "tool-call"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, name := range Presets() {
		c := Default()
		if err := c.Load(name); err != nil || c.Check() != nil || len(c.Chosen) > 0 {
			t.Errorf("%s: %v, %+v", name, err, c)
		}
	}
}

func TestParamsAndEnvironmentInYAML(t *testing.T) {
	c, err := load(t, "param:\n  fa: [on, off]\n  split: ['1,1']\n  batch: 64,512\nenv:\n  DRAFT: {draft}\n  DEVICES: 0,1\n")
	want := []Param{{"fa", []string{"on", "off"}}, {"split", []string{"1,1"}}, {"batch", []string{"64", "512"}}}
	if err != nil || !reflect.DeepEqual(c.Params, want) || !slices.Equal(c.Env, []string{"DRAFT={draft}", "DEVICES=0,1"}) {
		t.Errorf("got %v and %q, %v", c.Params, c.Env, err)
	}
	for text, want := range map[string]string{"env: {A: [1, 2]}": "under param", "param: {draft: [1]}": "another name", "env: [A]": "not NAME=VALUE"} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
