package ollama

import (
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
)

// These follow the formats in Ollama 0.24's source; no GPU wrote them.
const (
	llamaLog = `msg="inference compute" id=0 library=Metal name=Metal
msg="starting runner" cmd="ollama runner --model blob --port 1"
msg="kv cache" device=Metal size="6.6 MiB"
msg=load request="{Operation:commit Parallel:1 FlashAttention:Enabled KvSize:600 KvCacheType:q8_0 NumThreads:4 GPULayers:[]}"
load_tensors: offloaded 31/31 layers to GPU
load_tensors: Metal_Mapped model buffer size =   256.63 MiB
llama_kv_cache: size =    8.00 MiB (   768 cells,  5 layers,  1/1 seqs), K (q8_0):    4.00 MiB, V (q8_0):    4.00 MiB
llama_kv_cache: size =    2.50 MiB (   256 cells,  25 layers,  1/1 seqs), K (q8_0):    1.25 MiB, V (q8_0):    1.25 MiB
`
	ownLog = `msg="inference compute" id=GPU-1 filter_id="" library=CUDA compute=8.6 name=CUDA0
msg="starting runner" cmd="ollama runner --ollama-engine --model blob --port 2"
msg=load request="{Operation:commit Parallel:1 FlashAttention:Disabled KvSize:600 KvCacheType: NumThreads:8 GPULayers:20}"
msg="offloaded 20/29 layers to GPU"
msg="model weights" device=CUDA0 size="1.0 GiB"
msg="kv cache" device=CUDA0 size="1.5 GiB"
msg="kv cache" device=CPU size="512.0 MiB"
`
)

func TestReadLog(t *testing.T) {
	for log, want := range map[string]report{
		"":                {},
		llamaLog:          {gpu: "metal", kvType: "q8_0", flashAttention: "enabled", offloaded: 31, layers: 31, threads: 4, kvBytes: 21 << 19},
		llamaLog + ownLog: {gpu: "cuda", kvType: "f16", flashAttention: "disabled", offloaded: 20, layers: 29, threads: 8, ownRunner: true, kvBytes: 2 << 30},
	} {
		if got := readLog(log); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got := libraries(llamaLog + ownLog + ownLog); !slices.Equal(got, []string{"metal", "cuda"}) {
		t.Errorf("the libraries are %v", got)
	}
}

func TestAPartialOffloadOfAHybridModel(t *testing.T) {
	o, logged := &instance{loaded: resident{Size: 10, SizeVRAM: 7}, model: model{recurrent: true}}, readLog(ownLog)
	if got := o.warnings(logged); len(got) != 2 || !strings.Contains(got[0], "20 of 29 layers") || got[1] != sortWarning {
		t.Errorf("the warnings are %q", got)
	}
	if got := o.inEffect(engine.Settings{}, logged).Backend; got != "cuda" {
		t.Errorf("the backend is %s", got)
	}
	if got := o.memoryIn(logged); got.KVAllocated != nil || *got.Device != 7 {
		t.Errorf("the memory is %+v, but the log mixes KV with recurrent state", got)
	}
}
