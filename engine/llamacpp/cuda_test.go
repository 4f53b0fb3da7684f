package llamacpp

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/testkit"
)

const forkGPUHelp = forkHelp + "  -dev,   --device dev1,dev2   devices, or none\n"

// Lines that a CUDA build of ik_llama.cpp logged on an H200.
const (
	forkWithoutModel = `ggml_cuda_init: found 1 CUDA devices:
  Device 0: NVIDIA H200, compute capability 9.0, VMM: yes, VRAM: 143155 MiB
CUDA0: using device CUDA0 - 142629 MiB free
`
	forkWithSixLayers = `INFO [                    main] system info | tid="1" timestamp=1 n_threads=16 n_threads_batch=-1 total_threads=16 system_info="AVX = 1 | AVX_VNNI = 0 | AVX2 = 1 | AVX512 = 0 | "
llm_load_tensors: offloaded 6/26 layers to GPU
llm_load_tensors:        CPU buffer size =   660.82 MiB
llm_load_tensors:      CUDA0 buffer size =   102.96 MiB
llama_init_from_model: n_ctx         = 768
llama_kv_cache_init:  CUDA_Host KV buffer size =    22.05 MiB
llama_kv_cache_init:      CUDA0 KV buffer size =     6.21 MiB
llama_init_from_model: KV self size  =    9.00 MiB, K (f16):    4.50 MiB, V (f16):    4.50 MiB
llama_init_from_model:  CUDA_Host  output buffer size =     0.95 MiB
llama_init_from_model:      CUDA0 compute buffer size =   744.66 MiB
llama_init_from_model:  CUDA_Host compute buffer size =    24.86 MiB
`
)

func TestAForkThatListsNoDevicesNamesThemAsItLoads(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the fake llama-server is a shell script")
	}
	for log, want := range map[string]string{forkWithoutModel: "cpu cuda", "CPU: using device CPU - 0 MiB free\n": "cpu"} {
		program := testkit.File(t, "llama-server", "printf %s '"+log+"' >&2; exit 1")
		l := &launcher{target: engine.Target{Command: []string{"/bin/sh", program}}, answers: map[string]string{"--help": forkGPUHelp}}
		if got, err := l.Backends(t.Context()); err != nil || strings.Join(got, " ") != want {
			t.Errorf("got %v (%v), want %s", got, err, want)
		}
	}
}

func TestCardsAreHiddenFromAForkOnTheCPU(t *testing.T) {
	for _, c := range []struct {
		help, backend string
		hidden        bool
	}{{forkGPUHelp, "cpu", true}, {forkGPUHelp, "cuda", false}, {forkHelp, "cpu", false}, {newHelp, "cpu", false}} {
		l := &launcher{target: engine.Target{Command: []string{"llama-server"}}, answers: map[string]string{"--help": c.help}}
		var recipe server.Recipe
		testkit.Must(t, l.configure(t.Context(), engine.Settings{Model: os.DevNull, Backend: c.backend, KVType: "f16"}, &recipe))
		if slices.Contains(recipe.Env, "CUDA_VISIBLE_DEVICES=-1") != c.hidden {
			t.Errorf("%v on %s: the environment is %q", recipe.Args, c.backend, recipe.Env)
		}
	}
}

func TestAForksPartialOffload(t *testing.T) {
	s := &session{log: parseLoadLog(forkWithSixLayers), info: engine.Info{Details: map[string]string{}}}
	s.describeBuild()
	if m := s.memory(512); s.log.backend != "cuda" || *m.KVAllocated != 9<<20 || *m.Device != 895305646 {
		t.Errorf("got %+v", s.log)
	}
	if len(s.info.Warnings) != 1 || !strings.HasPrefix(s.info.Warnings[0], "Only 6 of 26 layers") {
		t.Errorf("the warnings are %q", s.info.Warnings)
	}
	if got := s.info.Details["system_info"]; !strings.HasPrefix(got, "AVX = 1") {
		t.Errorf("system_info is %q", got)
	}
}
