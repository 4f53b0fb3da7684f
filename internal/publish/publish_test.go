package publish

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
)

func publishTexts(t *testing.T, dir string, texts ...string) Outcome {
	t.Helper()
	var paths []string
	for _, text := range texts {
		paths = append(paths, testkit.File(t, "result.jsonl", text))
	}
	outcome, err := Publish(t.Context(), dir, paths)
	testkit.Must(t, err)
	return outcome
}

func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, readErr := os.ReadFile(filepath.Join(dir, name))
			all[name], err = string(data), readErr
		}
		return err
	}))
	return all
}

func TestTheFolderDependsOnlyOnWhichRunsWerePublished(t *testing.T) {
	sweep, gate, together, apart := sample(t, "v1-servers"), sample(t, "v1-gate"), t.TempDir(), t.TempDir()
	first := publishTexts(t, together, sweep, gate, sweep)
	want := contents(t, together)
	if len(want) != 7 || first.Runs != 2 || !first.Files[0].IsNew || first.Files[2].IsNew {
		t.Fatalf("%d files, from %+v", len(want), first)
	}
	publishTexts(t, apart, gate)
	publishTexts(t, apart, "\ufeff"+strings.ReplaceAll(sweep, "\n", "\r\n\r\n"))
	again := publishTexts(t, together, sweep, want["runs/"+filepath.Base(first.Files[1].To)])
	if !maps.Equal(contents(t, apart), want) || !maps.Equal(contents(t, together), want) || again.Files[0].IsNew || again.Files[1].IsNew {
		t.Errorf("the folders differ, or a run was new again: %+v", again)
	}

	testkit.Must(t, os.Remove(first.Files[1].To))
	publishTexts(t, together)
	alone := t.TempDir()
	if publishTexts(t, alone, sweep); !maps.Equal(contents(t, together), contents(t, alone)) {
		t.Error("a run that was deleted has left something in the site")
	}
}

func TestAnUnfitResultIsLeftOutWithItsReason(t *testing.T) {
	whole := sample(t, "v1")
	header, _, _ := strings.Cut(whole, "\n")
	for reason, text := range map[string]string{
		"not a decodebench result": `{"a": "b`,
		"line 3 is damaged":        strings.Replace(whole, "\n", "\n\n}}\n", 1),
		"did not finish":           whole[:len(whole)/2],
		"one shard":                strings.Replace(whole, `"seed":1,`, `"shard":{"index":1,"of":2},`, 1),
		"no cell was measured":     header + "\n" + `{"end":{"reason":"runs"}}`,
	} {
		dir := t.TempDir()
		if got := publishTexts(t, dir, text).Problems; len(got) != 1 || !strings.Contains(got[0].Error(), reason) || len(contents(t, dir)) > 0 {
			t.Errorf("want %q and no file, got %v", reason, got)
		}
		if got := publishTexts(t, dir, text, whole); got.Runs != 1 || len(got.Problems) != 1 {
			t.Errorf("beside a sound result: %+v", got)
		}
	}
}

func TestSomeoneElsesFilesAreLeftAlone(t *testing.T) {
	index := testkit.File(t, "index.html", "mine")
	dir := filepath.Dir(index)
	if _, err := Publish(t.Context(), dir, []string{"../../results/testdata/v1.jsonl"}); err == nil || !maps.Equal(contents(t, dir), map[string]string{"index.html": "mine"}) {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, os.Mkdir(filepath.Join(dir, "pages"), 0o755))
	testkit.Must(t, os.Rename(index, filepath.Join(dir, "pages", "about.html")))
	if publishTexts(t, dir, sample(t, "v1")); contents(t, dir)["pages/about.html"] != "mine" {
		t.Error("a page was lost")
	}
}

// BenchmarkPublish adds distinct runs to an empty folder. Its MB is all the memory that the process has mapped.
func BenchmarkPublish(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint("runs=", count), func(b *testing.B) {
			text, sources := sample(b, "v1"), b.TempDir()
			for i := range count {
				run := strings.NewReplacer("e1243365c7e3", fmt.Sprintf("%012x", i), "AMD EPYC", fmt.Sprint("CPU ", i%20)).Replace(text)
				testkit.Must(b, os.WriteFile(filepath.Join(sources, fmt.Sprint(i, ".jsonl")), []byte(run), 0o644))
			}
			for b.Loop() {
				if outcome, err := Publish(b.Context(), b.TempDir(), []string{sources}); err != nil || outcome.Runs != count {
					b.Fatal(outcome.Runs, err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB")
		})
	}
}
