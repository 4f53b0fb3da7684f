package ollama

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// realTarget keeps Ollama, which writes a key on its first start, out of the home folder.
func realTarget(t *testing.T, env ...string) engine.Target {
	t.Helper()
	program, home := testkit.Program(t, "ollama"), t.TempDir()
	return engine.Target{Command: []string{program}, Env: append(env, "HOME="+home, "USERPROFILE="+home)}
}

func small(t *testing.T, architecture string) engine.Settings {
	return settings(testmodel.Write(t, testmodel.Small(architecture), "q8_0"))
}

func TestRealStarted(t *testing.T) {
	// Ollama gives these two to different runners.
	for architecture, runner := range map[string]string{shape.Llama: "llama.cpp", shape.Qwen3: "ollama"} {
		t.Run(architecture, func(t *testing.T) {
			launcher, asked := New(realTarget(t)), small(t, architecture)
			enginetest.Run(t, launcher, asked)

			asked.KVType = "q8_0"
			e := launch(t, launcher, asked)
			info, want := e.Info(), asked
			if want.Context = 586; info.Settings != want || info.Details["runner"] != runner || info.Version == "" {
				t.Errorf("Info is %+v, want settings %+v", info, want)
			}
			result, err := generate(t, e, hello)
			testkit.Must(t, err)
			const kv = 768 * 2 * 2 * 128 * 34 / 32 // cells, layers, K and V, values, q8_0
			if got := result.Memory.KVAllocated; got == nil || *got < kv*98/100 || *got > kv*102/100 {
				t.Errorf("the KV cache is %+v, want %d bytes", result.Memory, kv)
			}
			if _, err := generate(t, e, strings.Repeat(hello, 400)); !errors.Is(err, engine.ErrTooLarge) {
				t.Errorf("a long prompt gave %v, want ErrTooLarge", err)
			}
		})
	}
}

func TestRealLeavesNothingBehind(t *testing.T) {
	launcher, asked := New(realTarget(t)), small(t, shape.Llama)
	past := time.Now().Add(-time.Hour).Truncate(time.Second)
	testkit.Must(t, os.Chtimes(asked.Model, past, past))
	e := launch(t, launcher, asked)
	store := e.(*instance).file.store
	runners := func() (count int) {
		all, err := process.Processes()
		testkit.Must(t, err)
		for _, p := range all {
			if line, _ := p.Cmdline(); strings.Contains(line, store) {
				count++
			}
		}
		return count
	}
	before := runners()
	testkit.Must(t, errors.Join(e.(engine.Process).Suspend(), e.Close()))
	if after := runners(); before != 1 || after != 0 {
		t.Errorf("%d runners before Close and %d after, want 1 and 0", before, after)
	}
	if _, err := os.Stat(store); err == nil {
		t.Error("the temporary store is still there")
	}
	if info, err := os.Stat(asked.Model); err != nil || !info.ModTime().Equal(past) {
		t.Errorf("the model's file was touched: %v", err)
	}
}

func TestRealRefusals(t *testing.T) {
	_, err := New(realTarget(t)).Launch(t.Context(), settings(testmodel.Embedded(t)))
	wantError(t, err, "has an MTP layer", nil)

	asked := small(t, shape.Llama)
	asked.Backend = "rocm"
	_, err = New(realTarget(t, "OLLAMA_LLM_LIBRARY=cpu")).Launch(t.Context(), asked)
	wantError(t, err, "found no rocm device", errors.ErrUnsupported)
}

func TestRealBackends(t *testing.T) {
	got, err := launcher(realTarget(t, "OLLAMA_LLM_LIBRARY=cpu")).Backends(t.Context())
	if err != nil || len(got) == 0 || got[0] != cpu || slices.Contains(got, "rocm") {
		t.Errorf("the backends are %v (%v), want cpu first and no rocm", got, err)
	}
}

func TestRealUsersEnvironmentWins(t *testing.T) {
	asked := small(t, shape.Llama)
	asked.KVType = "q8_0"
	if got := launch(t, New(realTarget(t, "OLLAMA_FLASH_ATTENTION=0")), asked).Info().Settings.KVType; got != "f16" {
		t.Errorf("without flash attention the KV type is given as %s, want f16", got)
	}
}

func TestRealChatTemplate(t *testing.T) {
	e := launch(t, New(realTarget(t)), settings(testkit.Provided(t, "DECODEBENCH_TEST_MODEL")))
	result, err := generate(t, e, "hi")
	// Ollama's own guess at SmolLM2's template leaves out its system message, and makes 10.
	if err != nil || result.PromptTokens != 31 {
		t.Errorf("the prompt has %d tokens, want 31 (%v)", result.PromptTokens, err)
	}
}

func TestRealStoreAndAttached(t *testing.T) {
	store := filepath.Join(t.TempDir(), "store")
	target := realTarget(t, "OLLAMA_MODELS="+store)
	testkit.Must(t, writeStore(store, small(t, shape.Llama).Model, shape.Llama))
	_, err := New(target).Launch(t.Context(), settings("absent"))
	wantError(t, err, "ollama pull absent", nil)

	// The user's own server, started on a model in their store, and then loaded in their way.
	theirs := launch(t, New(target), settings(importedName)).(*instance)
	testkit.Must(t, theirs.Post(t.Context(), generatePath, loadRequest{Model: importedName, KeepAlive: -1, Options: &loadOptions{Context: 256}}, nil))
	attached := New(engine.Target{URL: "http://" + listening(t, theirs.Server)})
	enginetest.Run(t, attached, settings(""))
	if now, err := theirs.resident(t.Context()); now == nil || now.Context != 256 || time.Until(now.Expires) < 24*time.Hour {
		t.Errorf("the model was left as %+v (%v), want it loaded for ever at 256", now, err)
	}

	testkit.Must(t, theirs.unload(t.Context()))
	testkit.Must(t, launch(t, attached, settings(importedName)).Close())
	if now, err := theirs.resident(t.Context()); now != nil || err != nil {
		t.Errorf("the model was left as %+v (%v), want it unloaded", now, err)
	}
}

func listening(t *testing.T, s *server.Server) string {
	_, rest, found := strings.Cut(s.Log(), "Listening on ")
	if !found {
		t.Fatal("Ollama's log has no address")
	}
	return strings.Fields(rest)[0]
}
