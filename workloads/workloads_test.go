package workloads

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
)

// runes is a tokenizer with a token for each character, and a frame of brackets.
type runes struct{}

func (runes) Tokenize(_ context.Context, text string) ([]engine.Token, error) {
	return []rune(text), nil
}

func (runes) Frame(context.Context, bool) (engine.Frame, error) {
	return engine.Frame{Before: []rune("[["), After: []rune("]]]"), Chat: true}, nil
}

func mustLoad(t *testing.T, nameOrPath string) *Workload {
	t.Helper()
	w, err := Load(nameOrPath)
	testkit.Must(t, err)
	return w
}

func tokenized(t *testing.T, w *Workload, longest int) *Prompts {
	t.Helper()
	prompts, err := w.Tokenize(t.Context(), runes{}, Options{Longest: longest, Seed: 1})
	testkit.Must(t, err)
	return prompts
}

// Results that name a version are comparable only while its text stays the same.
func TestBuiltInWorkloadsAreFrozen(t *testing.T) {
	for name, hash := range map[string]string{
		"code":  "ed4fbe1713b680cd5149a8d60e0436039b64f7910b40e9b810a5f14030cf39f7",
		"prose": "ac4d0b5723e0e4e4119f8a549ddbc02e4c477939d378b19697f94d8d115ac5cc",
		"tools": "17ba90a0ef462ac125e04333291cb14aad2b8a2d9ba5621edfa226283997c90e",
	} {
		w := mustLoad(t, name)
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(w.tasks)))); w.SHA256 != hash || distinct != 480 {
			t.Errorf("%s has hash %s and %d tasks", name, w.SHA256, distinct)
		}
	}
}

func TestPromptsHaveExactLengthsAndShareTheirPrefix(t *testing.T) {
	const longest = 40000
	for _, w := range []*Workload{
		mustLoad(t, "code"),
		mustLoad(t, testkit.File(t, "short.txt", strings.Repeat("é中🙂", 7000))),
		mustLoad(t, testkit.File(t, "prompts.jsonl", `{"prompt":"hi"}{"prompt":"`+strings.Repeat("long ", 500)+`"}`)),
	} {
		prompts := tokenized(t, w, longest)
		testkit.Property(t, 150, func(t *rapid.T) {
			at := func(length int) Prompt {
				prompt, err := prompts.At(length, rapid.IntRange(0, 1000).Draw(t, "n"))
				if text := string(prompt.Tokens); err != nil || len(prompt.Tokens) != length || !strings.HasPrefix(text, "[[") || !strings.HasSuffix(text, "]]]") {
					t.Fatalf("asked for %d tokens, got %d: %.20q, %v", length, len(prompt.Tokens), text, err)
				}
				return prompt
			}
			length := rapid.IntRange(6, longest).Draw(t, "length")
			a, b, longer := at(length), at(length), at(rapid.IntRange(length, longest).Draw(t, "longer"))
			if a.Prefix != b.Prefix || a.Prefix >= length || !slices.Equal(a.Tokens[:a.Prefix], b.Tokens[:a.Prefix]) {
				t.Fatalf("prompts of one length do not share %d tokens", a.Prefix)
			}
			if longer.Filler == 0 && !slices.Equal(a.Tokens[:a.Prefix], longer.Tokens[:a.Prefix]) {
				t.Fatal("a longer prompt does not extend a shorter one's document")
			}
		})
	}
}

func TestFillerComesFirstAndNeverRepeats(t *testing.T) {
	const document = "The only real sentence."
	w := mustLoad(t, testkit.File(t, "tiny.txt", strings.Repeat(document, 10)))
	prompt, err := tokenized(t, w, 200000).At(200000, 0)
	testkit.Must(t, err)
	if real := string(prompt.Tokens[2+prompt.Filler:]); !strings.HasPrefix(real, document) || len(real) > 400 {
		t.Errorf("after %d tokens of filler comes %.500q", prompt.Filler, real)
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(prompt.Tokens[:prompt.Filler])) {
		_, entry, _ := strings.Cut(line, ":")
		if seen[entry] {
			t.Fatalf("%q repeats", line)
		}
		seen[entry] = true
	}
}

func TestPromptFilesOfEachShape(t *testing.T) {
	for _, content := range []string{
		`{"question_id": 1, "turns": ["one", "follow-up"]}` + "\n" + `{"turns": ["two"]}` + "\n",
		"\ufeff" + `{"prompt": "one"}` + "\r\n\r\n" + `{"text": "two"}` + "\r\n" + `{"text": "one"}`,
		`[{"conversations": [{"from": "system", "value": "x"}, {"from": "human", "value": "one"}, {"from": "human", "value": "y"}]},
		  {"conversations": []}, {"conversations": [{"from": "gpt", "value": "x"}, {"from": "user", "value": "two"}]}]`,
		`{"messages": [{"role": "user", "content": [{"type": "text", "text": "one"}]}]} {"messages": [{"role": "user", "content": "two"}]}`,
	} {
		if got := mustLoad(t, testkit.File(t, "prompts.JSONL", content)).tasks; !slices.Equal(got, []string{"one", "two"}) {
			t.Errorf("%q gave %q", content, got)
		}
	}
}

func TestAFolderIsItsTextFilesInOrder(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"b.md": "two\r\n", "a/x.go": "one\n", ".git/config": "secret", ".env": "secret", "logo.png": "\x89PNG\x00"} {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	w := mustLoad(t, dir)
	if want := "File: a/x.go\n\none\n\nFile: b.md\n\ntwo\n\n"; w.document != want || len(w.Warnings) != 1 || !strings.Contains(w.Warnings[0], "logo.png") {
		t.Errorf("got %q with warnings %q", w.document, w.Warnings)
	}
}

func TestBadWorkloadsNameTheCause(t *testing.T) {
	for path, want := range map[string]string{
		"cod":                               "choose from code, prose, tools",
		t.TempDir():                         "has no text",
		testkit.File(t, "a.txt", " \n"):     "has no text",
		testkit.File(t, "a.txt", "caf\xe9"): "save it as UTF-8",
		testkit.File(t, "a.jsonl", `{"other": 1}`):                        "has no prompts",
		testkit.File(t, "a.json", `[{"text": "a"}`):                       "a.json",
		testkit.File(t, "a.jsonl", "{\"text\": \"a\"}\n\n{\"text\": \"b"): "line 3 is not a prompt",
	} {
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
