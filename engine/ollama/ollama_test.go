package ollama

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/internal/testkit"
)

func TestContract(t *testing.T) { enginetest.Run(t, new(mock).launcher(t), settings("tiny")) }

func TestAttachedReportsOnlyWhatItKnows(t *testing.T) {
	asked := settings("")
	asked.Backend, asked.Context = "cuda", 1000
	info := launch(t, (&mock{vram: 600}).launcher(t), asked).Info()
	want := engine.Settings{Model: "tiny:latest", Backend: engine.Unknown, Context: 1024, Drafter: engine.DrafterNone, KVType: engine.Unknown, Threads: 1}
	if info.Settings != want || info.Version != "0.1.2" || info.Command != "" || len(info.Warnings) != 1 || !strings.Contains(info.Warnings[0], "60%") {
		t.Errorf("Info is %+v, want settings %+v and a partial offload", info, want)
	}
}

func TestALaunchThatCannotWorkSaysWhy(t *testing.T) {
	two := []resident{{Name: "a:1b"}, {Name: "b:cloud", RemoteHost: "elsewhere"}}
	for _, c := range []struct {
		want   string
		kind   error
		server *mock
		change func(*engine.Settings)
	}{
		{"several models (a:1b, b:cloud)", nil, &mock{installed: two}, func(*engine.Settings) {}},
		{"has no model;", nil, &mock{installed: []resident{}}, func(*engine.Settings) {}},
		{"on another host", errors.ErrUnsupported, &mock{installed: two}, func(s *engine.Settings) { s.Model = "B:cloud" }},
		{"`ollama pull other`", nil, &mock{}, func(s *engine.Settings) { s.Model = "other" }},
		{"cannot be given a file", nil, &mock{}, func(s *engine.Settings) { s.Model = "m.gguf" }},
		{"use draft 0", errors.ErrUnsupported, &mock{}, func(s *engine.Settings) { s.Draft = 1 }},
		{"fell back to the CPU", nil, &mock{}, func(s *engine.Settings) { s.Backend = "metal" }},
		{"beyond the model's 1024", engine.ErrTooLarge, &mock{}, func(s *engine.Settings) { s.Context = 1025 }},
		{"shorter context", engine.ErrTooLarge, &mock{refusal: "model requires more system memory"}, func(*engine.Settings) {}},
		{"unknown architecture", nil, &mock{refusal: "unknown architecture\n"}, func(*engine.Settings) {}},
	} {
		asked := settings("")
		c.change(&asked)
		_, err := c.server.launcher(t).Launch(t.Context(), asked)
		if wantError(t, err, c.want, c.kind); c.server.loaded != nil {
			t.Errorf("%v left %v loaded", err, c.server.loaded)
		}
	}
}

func TestCloseRestoresTheModelThatWasLoaded(t *testing.T) {
	forever := time.Now().AddDate(200, 0, 0)
	m := &mock{vram: 1000, installed: []resident{{Name: "a"}, {Name: "b"}}, loaded: []resident{{Name: "b", Context: 77, SizeVRAM: 1000, Expires: forever}}}
	testkit.Must(t, launch(t, m.launcher(t), settings("")).Close())
	if len(m.loaded) != 1 || m.loaded[0].Name != "b" || m.loaded[0].Context != 77 || m.loaded[0].SizeVRAM != 1000 {
		t.Errorf("Close left %+v", m.loaded)
	}
}

func TestRecipe(t *testing.T) {
	asked := engine.Settings{Backend: "vulkan", KVType: "q4_0"}
	bare, typed := recipeFor(engine.Target{Command: []string{"ollama"}}, asked), recipeFor(engine.Target{Command: []string{"ollama", "serve"}}, asked)
	if !slices.Equal(bare.Args, []string{"serve"}) || typed.Args != nil {
		t.Errorf("the arguments are %q, and %q after serve", bare.Args, typed.Args)
	}
	for _, want := range []string{"NOPRUNE=1", "NO_CLOUD=1", "NUM_PARALLEL=1", "KV_CACHE_TYPE=q4_0", "FLASH_ATTENTION=1", "VULKAN=1"} {
		if !slices.Contains(bare.Env, "OLLAMA_"+want) {
			t.Errorf("%q lacks %s", bare.Env, want)
		}
	}
}
