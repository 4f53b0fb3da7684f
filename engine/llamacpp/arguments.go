package llamacpp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// flagsBySetting are the spellings with which a user's own arguments can settle a setting.
var flagsBySetting = map[string][]string{
	"context": {"-c", "--ctx-size"},
	"threads": {"-t", "--threads"},
	"kv_type": {"-ctk", "--cache-type-k", "-ctv", "--cache-type-v"},
	"backend": {"-dev", "--device"},
	"draft":   {"--spec-draft-n-max", "--draft-max", "--draft", "--draft-n", "--spec-type", "-md", "--model-draft", "--spec-draft-model"},
}

// arguments collects flags that the binary has and that the user has not given.
type arguments struct {
	help
	own, list []string
	env       []string
}

// add adds the first spelling of a flag, which must be one that the binary has.
func (a *arguments) add(spellings string, values ...string) {
	flags := strings.Fields(spellings)
	if _, given := server.Argument(a.own, flags...); !given && a.first(flags...) != "" {
		a.list = append(append(a.list, a.first(flags...)), values...)
	}
}

func (l *launcher) configure(ctx context.Context, s engine.Settings, recipe *server.Recipe) error {
	text, err := l.ask(ctx, "--help")
	if err != nil {
		return err
	}
	a := &arguments{help: parseHelp(text), own: l.target.Command}
	if !a.has("--port") {
		return fmt.Errorf("%s is not a llama-server: its --help has no --port; check the path", filepath.Base(l.target.Command[0]))
	}
	if _, given := server.Argument(a.own, "-m", "--model", "-hf", "--hf-repo", "--port", "--host"); given {
		return fmt.Errorf("decodebench gives llama-server its model and its address; use --model, or give the whole command with --start")
	}
	a.add("-m --model", s.Model)
	a.add("-c --ctx-size", strconv.Itoa(s.Context))
	a.add("-t --threads", strconv.Itoa(s.Threads))
	a.add("-np --parallel", "1")   // each slot has its own recurrent state
	if a.says("--fit", "on|off") { // or layers move to the CPU to make room
		a.add("--fit -fit", "off")
	}
	if !slices.Contains(l.Fixed(), "draft") {
		err = a.addDrafting(s)
	}
	if err == nil {
		err = a.addKVType(s)
	}
	if err == nil {
		err = l.addBackend(ctx, a, s)
	}
	recipe.Env = a.env
	recipe.Args, recipe.Harness = a.list, a.harness(s, l.verbose.Load())
	return err
}

// harness returns the flags that serve the measurement rather than the settings.
func (a arguments) harness(s engine.Settings, verbose bool) []string {
	a.list = []string{"--host", "127.0.0.1", "--port", "{port}"}
	a.add("--cache-ram -cram", "0") // a copy of each prompt's state would look like a leak
	a.add("--ctx-checkpoints -ctxcp -ctx-ckpt", strconv.Itoa(max(32, 4*s.Checkpoints)))
	a.add("--no-warmup")
	if _, ownSlots := server.Argument(a.own, "-np", "--parallel"); s.StateFolder != "" && !ownSlots {
		a.add("--slot-save-path", s.StateFolder)
	}
	if verbose {
		a.add("-lv --verbosity --log-verbosity", "4")
	}
	return a.list
}

func (a *arguments) addKVType(s engine.Settings) error {
	if _, given := server.Argument(a.own, flagsBySetting["kv_type"]...); given || s.KVType == "f16" {
		return nil
	}
	if a.says("-ctk", "allowed values") && !a.says("-ctk", s.KVType) {
		return engine.Unsupported("this llama-server has no %s KV cache; use f16 or q8_0", s.KVType)
	}
	a.add("-ctk", s.KVType)
	a.add("-ctv", s.KVType)
	if s.Draft > 0 {
		a.add("-ctkd --cache-type-k-draft", s.KVType)
		a.add("-ctvd --cache-type-v-draft", s.KVType)
	}
	switch { // a quantised V cache needs flash attention
	case !strings.Contains(s.KVType, "q"):
	case a.says("-fa", "on|off"):
		a.add("-fa --flash-attn", "on")
	default:
		a.add("-fa --flash-attn")
	}
	return nil
}

func (l *launcher) addBackend(ctx context.Context, a *arguments, s engine.Settings) error {
	if _, given := server.Argument(a.own, flagsBySetting["backend"]...); s.Backend == "cpu" && !given {
		a.addLayers(s, "0")
		if a.says("--device", "none") { // or a GPU still takes the large batches
			a.addDevices(s, "none")
		}
		// ik_llama.cpp prefills on a CUDA card even so. Windows would take an empty list for no list.
		if a.hasUnlistedDevices() {
			a.env = append(a.env, "CUDA_VISIBLE_DEVICES=-1")
		}
		return nil
	} else if given {
		a.addLayers(s, "999")
		return nil
	}
	all, listed, err := l.devices(ctx)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(device string) bool { return backendOf(device) != s.Backend })
	if listed && len(chosen) == 0 {
		return engine.Unsupported("this llama-server lists no %s device (it has %s); use a build for %[1]s, and see decodebench doctor",
			s.Backend, strings.Join(append(all, "CPU"), ", "))
	}
	if a.addLayers(s, "999"); listed {
		a.addDevices(s, strings.Join(chosen, ","))
	}
	return nil
}

func hasDraftModel(s engine.Settings) bool {
	return s.Draft > 0 && strings.HasPrefix(s.Drafter, engine.DrafterModel)
}

func (a *arguments) addLayers(s engine.Settings, count string) {
	if a.add("-ngl --gpu-layers --n-gpu-layers", count); hasDraftModel(s) {
		a.add("-ngld --gpu-layers-draft --n-gpu-layers-draft", count)
	}
}

func (a *arguments) addDevices(s engine.Settings, names string) {
	if a.add("--device -dev", names); hasDraftModel(s) {
		a.add("--device-draft -devd", names)
	}
}
