package llamacpp

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// The flags of three dialects, with descriptions of our own.
const (
	commonHelp = "-m, --model F\n-c, --ctx-size N\n-t, --threads N\n--port N\n-ngl, --gpu-layers N\n-ctk, --cache-type-k T\n-ctv, --cache-type-v T\n-md, --model-draft F\n"
	newHelp    = commonHelp + `-fa,   --flash-attn [on|off|auto]   attention
-fit,  --fit [on|off]               fitting
-dev,  --device <list>              devices, or
                                    none
--list-devices                      list them
--spec-type none,draft-simple,draft-mtp,ngram-simple
--spec-draft-n-max N                depth
--spec-draft-p-min, --draft-p-min P least probability
--draft, --draft-max N              the argument has been removed
`
	oldHelp  = commonHelp + "-fa,   --flash-attn   turn it on\n--draft-max, --draft N  depth\n--draft-p-min P  least probability\n"
	forkHelp = commonHelp + "  -fa, --flash-attn (auto|on|off|0|1)\n         --fit   choose what to offload\n  --spec-type SPEC\n                    types: draft, mtp; keys: n_max\n"
)

func TestFlagsFollowTheBinarysHelp(t *testing.T) {
	const base = "-m m -c 9 -t 2 "
	for _, c := range []struct{ help, own, backend, drafter, kvType, want string }{
		{newHelp, "", "cpu", "mtp", "f16", base + "--fit off --spec-type draft-mtp --spec-draft-n-max 3 --spec-draft-p-min 0 -ngl 0 --device none"},
		{newHelp, "-t 8 -fa off", "cuda", "", "q8_0", "-m m -c 9 --fit off -ctk q8_0 -ctv q8_0 -ngl 999 --device CUDA0,CUDA1"},
		{oldHelp, "", "metal", "model:d", "q8_0", base + "-md d --draft-max 3 --draft-p-min 0 -ctk q8_0 -ctv q8_0 -fa -ngl 999"},
		{forkHelp, "", "cpu", "mtp", "q8_0", base + "--spec-type mtp:n_max=3,n_min=0,p_min=0.0 -ctk q8_0 -ctv q8_0 -fa on -ngl 0"},
		{oldHelp, "", "cpu", "mtp", "f16", "unsupported"},
		{newHelp, "", "rocm", "", "f16", "unsupported"},
	} {
		l := &launcher{target: engine.Target{Command: strings.Fields("llama-server " + c.own)}, answers: map[string]string{
			"--help":         c.help,
			"--list-devices": "Available devices:\n  CUDA0: A (9 MiB, 9 MiB free)\n  CUDA1: B (9 MiB, 9 MiB free)\n  BLAS: C (0 MiB, 0 MiB free)\n",
		}}
		settings := engine.Settings{Model: "m", Context: 9, Threads: 2, Backend: c.backend, Drafter: c.drafter, KVType: c.kvType, Draft: min(3, len(c.drafter))}
		var recipe server.Recipe
		err := l.configure(t.Context(), settings, &recipe)
		if got := strings.Join(recipe.Args, " "); errors.Is(err, errors.ErrUnsupported) != (c.want == "unsupported") || err == nil && got != c.want {
			t.Errorf("got  %s (%v)\nwant %s", got, err, c.want)
		}
	}
}

func TestTheLogGivesPlacementAndBuffersButNotTheFittingPass(t *testing.T) {
	l := parseLoadLog(`build: 77 (abc) with cc
system_info: n_threads = 6 (n_threads_batch = 6) / 12 | CPU : AVX2 = 1 | AVX512 = 0 |
load_tensors: offloaded 9/9 layers to GPU
load_tensors:  MTL0_Mapped model buffer size =     0.00 MiB
llama_context: n_ctx         = 4096
llama_kv_cache:       MTL0 KV buffer size =     0.00 MiB
sched_reserve:        MTL0 compute buffer size =   500.00 MiB
load_tensors: offloaded 7/9 layers to GPU
load_tensors:   CPU_Mapped model buffer size =    50.00 MiB
load_tensors:  MTL0_Mapped model buffer size =   100.00 MiB
llama_context: n_ctx         = 4096
llama_context: flash_attn    = auto
llama_context:  CUDA_Host  output buffer size =     1.00 MiB
llama_kv_cache:       MTL0 KV buffer size =    64.00 MiB
llama_kv_cache: size =   64.00 MiB (  4096 cells,   4 layers,  1/1 seqs), K (q8_0):   32.00 MiB, V (f16):   32.00 MiB
llama_kv_cache:        CPU KV buffer size =     8.00 MiB
llama_kv_cache: size =    8.00 MiB (   512 cells,  20 layers,  1/1 seqs), K (q8_0):    4.00 MiB, V (f16):    4.00 MiB
llama_memory_recurrent:       MTL0 RS buffer size =    12.00 MiB
llama_memory_recurrent: size =   12.00 MiB (     1 cells,   5 layers,  1 seqs  2 rs_seq), R (f32):    1.00 MiB, S (f32):   11.00 MiB
load_tensors: offloaded 3/3 layers to GPU
llama_context: n_ctx         = 4096
llama_kv_cache:       MTL0 KV buffer size =     4.00 MiB
llama_kv_cache: size =    4.00 MiB (  4096 cells,   1 layers,  1/1 seqs), K (f16):    2.00 MiB, V (f16):    2.00 MiB
`)
	if got, want := fmt.Sprint(l.build, " ", l.backend, l.threads, l.offloaded, l.layers, " ", l.contexts[0].kvType), "77 (abc) metal6 7 9 q8_0/f16"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	m := (&session{log: l}).memory(1024)
	if got, want := []int64{*m.KVAllocated, *m.KV, *m.Recurrent, *m.DraftKV, *m.Device}, []int64{72 << 20, 24 << 20, 4 << 20, 1 << 20, 180 << 20}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := unusedFeatures(l.systemInfo, func(f cpuid.FeatureID) bool { return f != cpuid.ASIMDDP }); !slices.Equal(got, []string{"AVX512"}) {
		t.Errorf("the unused features are %v", got)
	}
}

func TestAForksKVBufferIsSplitFromItsRecurrentState(t *testing.T) {
	l := parseLoadLog(`llm_load_tensors:        CPU buffer size =     4.00 MiB
llama_init_from_model: n_ctx         = 1024
llama_kv_cache_init:        CPU KV buffer size =     3.00 MiB
llama_init_from_model: KV self size  =    2.00 MiB, K (f16):    1.00 MiB, V (f16):    1.00 MiB
`)
	if m := (&session{log: l}).memory(512); l.backend != "cpu" || *m.KVAllocated != 2<<20 || *m.Recurrent != 1<<20 || m.KV != nil {
		t.Errorf("got %+v", l)
	}
}

func TestEventsBecomeSteps(t *testing.T) {
	for name, c := range map[string]struct{ events, want [][3]int }{ // tokens, drafted, accepted; and tokens, steps, drafted
		"an event for each token":     {[][3]int{{1, 0, 0}, {2, 2, 2}, {3, 2, 2}, {4, 2, 2}, {5, 4, 2}}, [][3]int{{1, 1, 0}, {3, 1, 2}, {1, 1, 2}}},
		"older builds count ahead":    {[][3]int{{1, 0, 0}, {4, 2, 2}, {4, 2, 2}, {4, 2, 2}, {5, 2, 2}}, [][3]int{{1, 1, 0}, {3, 1, 2}, {1, 1, 0}}},
		"no event inside a character": {[][3]int{{1, 0, 0}, {4, 4, 2}, {5, 4, 2}}, [][3]int{{1, 1, 0}, {4, 2, 4}}},
		"the limit inside a step":     {[][3]int{{1, 0, 0}, {2, 2, 2}}, [][3]int{{1, 1, 0}, {1, 1, 2}}},
	} {
		var got [][3]int
		s := stepper{depth: 2, deliver: func(d engine.Delivery) { got = append(got, [3]int{d.Tokens, d.Steps, d.Drafted}) }}
		for i, counts := range append(c.events, c.events[len(c.events)-1]) {
			s.take(&event{Stop: i == len(c.events), Timings: &timings{Predicted: counts[0], Drafted: counts[1], Accepted: counts[2]}})
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAStreamWithoutCountsIsSettledByItsLastEvent(t *testing.T) {
	s := stepper{depth: 2, deliver: func(engine.Delivery) {}}
	for range 3 {
		s.take(&event{Content: "a"})
	}
	recount, totals := s.settle(&timings{Predicted: 5, Drafted: 4, Accepted: 2})
	if !slices.Equal(recount, []int{1, 1, 3}) || totals.Steps != 2 || totals.Drafted != 4 {
		t.Errorf("got %v and %+v", recount, totals)
	}
}

func TestRealContract(t *testing.T) {
	current, old := testkit.Program(t, "llama-server"), testkit.Provided(t, "DECODEBENCH_TEST_OLD_LLAMA")
	settings := engine.Settings{Model: testmodel.Embedded(t), Backend: "cpu", Context: 512, Draft: 2, Drafter: engine.DrafterMTP, KVType: "f16", Threads: 1}
	t.Run("MTP", func(t *testing.T) { enginetest.Run(t, New(engine.Target{Command: []string{current}}), settings) })
	settings.Model, settings.Draft, settings.Drafter = testmodel.Write(t, testmodel.Small(shape.Qwen3), "q8_0"), 0, engine.DrafterNone
	t.Run("an older build", func(t *testing.T) { enginetest.Run(t, New(engine.Target{Command: []string{old}}), settings) })
}
