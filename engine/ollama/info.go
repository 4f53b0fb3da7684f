package ollama

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// sortWarning is for Ollama's own runner, where the sort can take as long as a small model's pass.
const sortWarning = "Above temperature 0, with no top-k, Ollama sorts the whole vocabulary for each sampled token, which its default settings avoid " +
	"and its own timings leave out; use --temperature 0 to time it without that."

// describe finds out what is in effect now that the model is loaded.
func (o *instance) describe(ctx context.Context, asked engine.Settings) error {
	var reply struct{ Version string }
	if err := o.Get(ctx, "/api/version", &reply); err != nil {
		return err
	}
	if wantsGPU(asked) && o.loaded.SizeVRAM == 0 {
		return fmt.Errorf("the model fell back to the CPU in Ollama, though %s was asked for; free the GPU's memory, or check its driver and Ollama's log", asked.Backend)
	}
	logged := readLog(o.Log())
	o.memory = o.memoryIn(logged)
	o.info = engine.Info{
		Name: "ollama", Version: reply.Version, Command: o.Command(),
		Settings: o.Settle(o.inEffect(asked, logged)), Details: o.details(logged), Warnings: o.warnings(logged),
	}
	return nil
}

func (o *instance) inEffect(asked engine.Settings, logged report) engine.Settings {
	found := server.Undiscovered()
	if found.Model = o.model.name; o.file != nil {
		found.Model = asked.Model
	}
	if found.Backend = cpu; o.loaded.SizeVRAM > 0 {
		found.Backend = cmp.Or(logged.gpu, engine.Unknown)
	}
	found.Draft, found.Context = 0, cmp.Or(o.loaded.Context, o.options.Context)
	found.KVType = cmp.Or(logged.kvType, found.KVType)
	found.Threads = cmp.Or(logged.threads, o.options.Threads, found.Threads)
	return found
}

func (o *instance) memoryIn(logged report) (memory engine.Memory) {
	if logged.kvBytes > 0 && (!logged.ownRunner || !o.model.recurrent) {
		memory.KVAllocated = new(logged.kvBytes)
	}
	if o.loaded.SizeVRAM > 0 {
		memory.Device = new(o.loaded.SizeVRAM)
	}
	return memory
}

func (o *instance) details(logged report) map[string]string {
	details := map[string]string{"num_gpu": strconv.Itoa(o.options.GPULayers), "flash_attention": logged.flashAttention, "ignore_eos": "false"}
	if o.file == nil {
		details["digest"], details["quantization"] = o.model.digest, o.model.quantization
	}
	if logged.ownRunner {
		details["runner"] = "ollama"
	} else if logged.kvType != "" {
		details["runner"] = "llama.cpp"
	}
	maps.DeleteFunc(details, func(_, value string) bool { return value == "" })
	return details
}

func (o *instance) warnings(logged report) (warnings []string) {
	const remedy = "and the rest runs on the CPU; use a shorter context, a quantised KV cache or a smaller model."
	switch held := o.loaded; {
	case held.SizeVRAM == 0:
	case logged.offloaded < logged.layers:
		warnings = append(warnings, fmt.Sprintf("Ollama put %d of %d layers on the GPU, %s", logged.offloaded, logged.layers, remedy))
	case logged.layers == 0 && held.SizeVRAM < held.Size:
		warnings = append(warnings, fmt.Sprintf("Ollama put %d%% of the model on the GPU, %s", 100*held.SizeVRAM/held.Size, remedy))
	}
	if logged.ownRunner {
		warnings = append(warnings, sortWarning)
	}
	if o.file != nil && o.file.chat.warning != "" {
		warnings = append(warnings, o.file.chat.warning)
	}
	return warnings
}
