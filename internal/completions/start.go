package completions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
)

// Listen is the arguments that bind vLLM or SGLang to the harness's port.
var Listen = []string{"--host", "127.0.0.1", "--port", "{port}"}

// Ours reports whether the adapter writes the arguments of the target's command.
func Ours(target engine.Target) bool { return target.URL == "" && len(target.Command) > 0 }

// Given reports whether a command has one of some flags, in any spelling that Python servers take:
// with underscores, negated, or with a dotted key.
func Given(command []string, flags ...string) bool {
	return slices.ContainsFunc(command, func(word string) bool {
		word, _, _ = strings.Cut(word, "=")
		word, _, _ = strings.Cut(word, ".")
		return slices.Contains(flags, strings.Replace(strings.ReplaceAll(word, "_", "-"), "--no-", "--", 1))
	})
}

// Defaults returns the options, each a flag and its values, that the user's command does not set.
func Defaults(command []string, options [][]string) (args []string) {
	for _, option := range options {
		if !Given(command, option[0]) {
			args = append(args, option...)
		}
	}
	return args
}

// Sets reports whether NAME=VALUE pairs set one of some variables.
func Sets(env []string, names ...string) bool {
	return slices.ContainsFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
}

// CheckAsked refuses a backend that a server built on PyTorch lacks.
func CheckAsked(name, backend string) error {
	if !slices.Contains([]string{"cpu", "cuda", "rocm", engine.Unknown}, backend) {
		return engine.Unsupported("%s has no %s backend; use cuda, rocm or cpu", name, backend)
	}
	return nil
}

// CheckRan fails a server that was started for one backend and is known to run on another.
func CheckRan(name, asked, found string) error {
	if found != engine.Unknown && asked != engine.Unknown && found != asked {
		return fmt.Errorf("%s ran on %s, not %s; install its build for %[3]s, or use --backend %[2]s", name, found, asked)
	}
	return nil
}

// KVOptions returns the options for a KV type, given the server's name for fp8. An unquantised
// cache has the type that the model computes in, so that is what they set. Unknown is the model's own.
func KVOptions(name, kvType, fp8 string) ([][]string, error) {
	dtype := map[string]string{"f16": "float16", "bf16": "bfloat16", "f32": "float32"}[kvType]
	switch {
	case kvType == "" || kvType == engine.Unknown:
		return nil, nil
	case kvType == "fp8":
		return [][]string{{"--kv-cache-dtype", fp8}}, nil
	case dtype == "":
		return nil, engine.Unsupported("%s has no %s KV cache; use bf16, f16, f32 or fp8", name, kvType)
	}
	return [][]string{{"--dtype", dtype}}, nil
}

// KVType returns our name for a PyTorch type.
func KVType(dtype string) string {
	switch dtype = strings.TrimPrefix(dtype, "torch."); {
	case dtype == "" || dtype == "auto":
		return engine.Unknown
	case dtype == "float16" || dtype == "half":
		return "f16"
	case dtype == "bfloat16":
		return "bf16"
	case dtype == "float32" || dtype == "float":
		return "f32"
	case strings.HasPrefix(dtype, "fp8") || strings.HasPrefix(dtype, "float8"):
		return "fp8"
	}
	return dtype
}

// Note records a fact in details, unless it is empty or Python's None.
func Note(details map[string]string, name, value string) {
	if value != "" && value != "None" {
		details[name] = value
	}
}
