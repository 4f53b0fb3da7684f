package launch

import (
	"context"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/llamacpp"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/engine/ollama"
	"github.com/decodebench/decodebench/engine/openai"
	"github.com/decodebench/decodebench/engine/sglang"
	"github.com/decodebench/decodebench/engine/stdio"
	"github.com/decodebench/decodebench/engine/vllm"
)

// LlamaCpp is the spec of the llama-server on PATH.
const LlamaCpp = "llamacpp"

// Models is what an engine takes for a model.
type Models int

// The ways of naming a model.
const (
	Files        Models = iota // a GGUF file
	FilesOrNames               // that, or a name that the engine looks up itself
	Repositories               // those, or a whole Hugging Face repository, which it downloads itself
	Served                     // the server's name for what it has loaded
)

// A kind is the word before a spec's colon.
type kind struct {
	open             func(engine.Target) engine.Launcher
	program, install string // the usual command, and how to get it
	models           Models
	// fixedAttached are the settings that a request cannot change; it is nil for a kind that is no server.
	fixedAttached []string
	// The kept settings can be chosen, but are left to the engine unless the user chose them.
	keptAttached, keptStarted []string

	builtIn, urlOnly, takesWholeGPU, neverDrafts bool
}

var everySetting = []string{"backend", "context", "draft", "drafter", "kv_type", "threads"}

var kinds = map[string]kind{
	native.Name: {builtIn: true, open: func(t engine.Target) engine.Launcher { return builtIn{stdio.New(t), native.Launcher{}} }},
	"stdio":     {open: stdio.New, models: FilesOrNames},
	"openai":    {open: openai.New, urlOnly: true, fixedAttached: everySetting},
	LlamaCpp: {
		open: llamacpp.New, program: "llama-server", fixedAttached: everySetting,
		install: "install llama.cpp (a release from github.com/ggml-org/llama.cpp, or brew or winget install llama.cpp)",
	},
	"ollama": {
		open: ollama.New, program: "ollama", install: "install it from ollama.com", models: FilesOrNames,
		fixedAttached: []string{"draft", "kv_type"}, keptAttached: []string{"backend", "threads"}, neverDrafts: true,
	},
	"vllm": {
		open: vllm.New, program: "vllm", install: "pip install vllm", models: Repositories, takesWholeGPU: true,
		fixedAttached: everySetting, keptStarted: []string{"backend", "kv_type", "threads"},
	},
	"sglang": {
		open: sglang.New, program: "python3 -m sglang.launch_server", install: "pip install sglang", models: Repositories, takesWholeGPU: true,
		fixedAttached: everySetting, keptStarted: []string{"backend", "kv_type", "threads"},
	},
}

// Usual returns the command that a bare kind of engine stands for, and how to get it.
func Usual(name string) (command []string, install string) {
	return strings.Fields(kinds[name].program), kinds[name].install
}

// builtIn runs the built-in engine in a child process, and judges its settings in this one.
type builtIn struct {
	engine.Launcher
	engine.Estimator
}

// Backends implements [engine.BackendLister].
func (builtIn) Backends(context.Context) ([]string, error) { return []string{"cpu"}, nil }
