package publish

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile("../../results/testdata/" + name + ".jsonl")
	testkit.Must(t, err)
	return string(data)
}

func read(t testing.TB, text string) *results.File {
	t.Helper()
	file, err := results.Read(strings.NewReader(text))
	testkit.Must(t, err)
	return file
}

// walk changes every string value of decoded JSON, without the help of mapStrings.
func walk(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case []any:
		for i := range v {
			v[i] = walk(v[i], change)
		}
	case map[string]any:
		for key := range v {
			v[key] = walk(v[key], change)
		}
	}
	return value
}

func TestNothingPlantedSurvivesInAnyStringOfAnyRecord(t *testing.T) {
	t.Setenv("USER", "plantedlogin")
	t.Setenv("SOME_TOKEN", "planted-in-the-environment")
	const planted = ` /home/planteduser/plantedfolder/f D:\planteddisk\f http://plantedhost:81/plantedroute planted@example.com 192.0.2.99 2001:db8::99` +
		` GPU-99999999-aaaa-bbbb-cccc-dddddddddddd serial=planted1 --api-key plantedkey ANY=plantedvalue plantedlogin planteduser plantedhost planted-in-the-environment`
	const later = `{"later":{"hostname":"planted2","settings":{"/plantedkeys/a/b":"x","password":"planted3"},"list":[["x"]]}}`
	for _, name := range []string{"v1", "v1-servers", "v1-gate"} {
		var text strings.Builder
		for line := range strings.Lines(sample(t, name) + later) {
			var record any
			testkit.Must(t, json.Unmarshal([]byte(line), &record))
			testkit.Must(t, json.NewEncoder(&text).Encode(walk(record, func(s string) string { return s + planted })))
		}
		got := scrub(text.String(), redact.Here())
		for _, trace := range []string{"planted", "192.0.2", "db8::", "99999999-"} {
			if at := strings.Index(got, trace); at >= 0 {
				t.Errorf("%s keeps %s", name, got[max(0, at-200):min(len(got), at+50)])
			}
		}
		if !strings.Contains(got, `{"later":{`) || strings.Count(got, "\n") != strings.Count(text.String(), "\n") {
			t.Errorf("%s lost a record", name)
		}
	}
}

func TestFiguresHashesAndBuiltInNamesAreKept(t *testing.T) {
	for _, user := range []string{"code", "header", "status", "native"} {
		t.Setenv("USER", user)
		if text := sample(t, "v1"); scrub(text, redact.Here()) != text {
			t.Errorf("for %s, a result with nothing to hide has changed", user)
		}
		for _, name := range []string{"v1-servers", "v1-gate"} {
			once := scrub(sample(t, name), redact.Here())
			before, after := read(t, sample(t, name)), read(t, once)
			if !reflect.DeepEqual(before.Samples, after.Samples) || !reflect.DeepEqual(before.Header.Stamp, after.Header.Stamp) || scrub(once, redact.Here()) != once {
				t.Errorf("for %s, %s has other samples or another stamp, or changes again: %+v", user, name, after.Header.Stamp)
			}
		}
	}
}

func TestTheConfigurationAndTheSidesNameNobody(t *testing.T) {
	got := scrub(strings.NewReplacer(
		`"name":"HEAD"`, `"name":"planted/fix"`, "Wait in each drafting step", "Thanks to Planted Person",
		`"model":"embedded"`, `"model":"/mnt/planted client/my model.gguf","env":["ODD=planted words","OMP_NUM_THREADS=4"]`,
		`"workload":["code"]`, `"workload":["planted/code"]`, `"gate":{`, `"gate":{"accept":[{"metric":"cliff","reason":"Planted agrees"}],`,
	).Replace(sample(t, "v1-gate")), redact.Identity{})
	header, _, _ := strings.Cut(got, "\n")
	for _, want := range []string{`"name":"HEAD~1"`, `"name":"47c8ef65bbdf"`, `"./my model.gguf"`, `["./code"]`, "OMP_NUM_THREADS=4"} {
		if !strings.Contains(header, want) || strings.Contains(strings.ToLower(header), "planted") {
			t.Fatalf("want %s in %s", want, header)
		}
	}
}

func TestEnginesThatDifferOnlyInWhatIsHiddenStayApart(t *testing.T) {
	text := strings.NewReplacer("llamacpp:llama-server -fa {fa}", "llamacpp:/old/bin/server", "openai:http://127.0.0.1:{port}", "llamacpp:/new/bin/server").Replace(sample(t, "v1-servers"))
	once := scrub(text, redact.Identity{})
	file := read(t, once)
	for i, want := range []string{"llamacpp:./server", "llamacpp:./server #2"} {
		if cell, launch := file.Header.Cells[i].Engine, file.Launches[i].Engine.Spec; cell != want || launch != want || scrub(once, redact.Identity{}) != once {
			t.Errorf("cell %d has %q, and its launch %q", i, cell, launch)
		}
	}
}

func TestMapStringsAgreesWithADecoder(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("a\"\\{}[]:, <é\n")))
	testkit.Property(t, 200, func(t *rapid.T) {
		line, err := json.Marshal(rapid.MapOf(rapid.Map(text, func(s string) string { return "k" + s }), rapid.SliceOf(text)).Draw(t, "record"))
		testkit.Must(t, err)
		var got, want any
		testkit.Must(t, json.Unmarshal(line, &want))
		testkit.Must(t, json.Unmarshal([]byte(mapStrings(string(line), func(at place, s string) string {
			if at.key == "" {
				return s
			}
			return s + `"`
		})), &got))
		if !reflect.DeepEqual(got, walk(want, func(s string) string { return s + `"` })) {
			t.Fatalf("got %q", got)
		}
	})
}
