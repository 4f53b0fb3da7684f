package doctor

import (
	"context"
	"io"
	"os/exec"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/models"
	"github.com/decodebench/decodebench/internal/proc"
	"github.com/decodebench/decodebench/internal/progress"
	"github.com/decodebench/decodebench/internal/redact"
)

func engineChecks(ctx context.Context) (checks []Check) {
	for _, name := range []string{"native", launch.LlamaCpp, "ollama", "vllm", "sglang"} {
		checks = append(checks, checkEngine(ctx, name)...)
	}
	return checks
}

func checkEngine(ctx context.Context, name string) []Check {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	program, install := launch.Usual(name)
	spec, err := launch.Parse(name, nil, "")
	if err == nil && len(program) > 2 && program[1] == "-m" { // Python is there, but is the module?
		module, _, _ := strings.Cut(program[2], ".")
		_, err = proc.Output(ctx, []string{program[0], "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))", module})
	}
	if err != nil {
		return []Check{{"engine", name, Missing, "not found", install}}
	}
	found := Check{"engine", name, OK, "built in", ""}
	if len(program) > 0 {
		path, _ := exec.LookPath(program[0]) // Parse has found it
		found.Detail = redact.Text(path)
	}
	launcher := spec.Launcher()
	lister, ok := launcher.(engine.BackendLister)
	if !ok {
		return []Check{found}
	}
	backends, err := lister.Backends(ctx)
	if err != nil {
		return []Check{{"engine", name, Warning, found.Detail + " does not run", err.Error()}}
	}
	info := tryOut(ctx, launcher)
	found.Detail = strings.TrimSpace(found.Detail+" "+info.Version) + ", runs on " + strings.Join(backends, ", ")
	checks := []Check{found}
	for _, warning := range info.Warnings {
		cause, remedy, _ := strings.Cut(strings.TrimSuffix(warning, "."), "; ")
		checks = append(checks, Check{"engine", name, Warning, cause, remedy})
	}
	return checks
}

// tryOut loads the embedded model, as an engine tells how it was built only once it runs. It
// returns nothing for one that cannot load that model.
func tryOut(ctx context.Context, launcher engine.Launcher) engine.Info {
	model, err := models.Resolve(ctx, models.Embedded, progress.Reporter{Out: io.Discard})
	if err != nil {
		return engine.Info{}
	}
	running, err := launcher.Launch(ctx, engine.Settings{Model: model.Paths[0], Backend: "cpu", Context: 512, Drafter: engine.DrafterNone, KVType: "f16", Threads: 1})
	if err != nil {
		return engine.Info{}
	}
	defer running.Close()
	return running.Info()
}
