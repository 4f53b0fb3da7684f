package revision

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/proc"
)

const (
	tailBytes  = 256 << 10
	shownLines = 8
	shownRunes = 300
)

var alarming = regexp.MustCompile(`(?i)\b(error|fatal|panic|failed|undefined|cannot|not found|no such|denied)\b|\*\*\*|^\S+:\d+:\d+: `)
var harmless = regexp.MustCompile(`(?i)\b(warning|note):|^-- `) // a compiler's asides, and CMake's probes

// run runs the command in a slot's tree, and logs its output.
func (p recipe) run(ctx context.Context, s slot) error {
	dir := filepath.Join(s.tree(), p.prefix)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fail(ErrBuild, "%s has no folder %s to build in; run this from the top of the checkout", p.rev.label(), p.prefix)
	}
	if err := os.WriteFile(s.log(), nil, 0o666); err != nil {
		return cacheError(err)
	}
	wrapper, env := shell(p.command, dir, s.log())
	_, err := proc.Output(ctx, wrapper, env...)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		return nil
	}
	lines := append([]string{fmt.Sprintf("%s does not build: `%s` ended with %v; see %s", p.rev.label(), p.command, err, s.log())}, tellingLines(s.log())...)
	return fail(ErrBuild, "%s", strings.Join(lines, "\n  "))
}

// shell returns what runs a command in dir, with no input, its output in a file, and none of git's
// local variables. An outer shell arranges these, and reads nothing of the user's as code.
func shell(command, dir, log string) (wrapper, env []string) {
	if runtime.GOOS == "windows" {
		line := "set " + strings.Join(localVariables, "=&set ") +
			"=&cd /D !DECODEBENCH_DIR! && cmd /S /C !DECODEBENCH_COMMAND! <NUL >!DECODEBENCH_LOG! 2>&1"
		return []string{"cmd", "/V:ON", "/C", line},
			[]string{"DECODEBENCH_DIR=" + dir, `DECODEBENCH_COMMAND="` + command + `"`, "DECODEBENCH_LOG=" + log}
	}
	line := "unset " + strings.Join(localVariables, " ") + `; cd "$1" && exec sh -c "$2" </dev/null >"$3" 2>&1`
	return []string{"sh", "-c", line, "sh", dir, command, log}, nil
}

// tellingLines returns the last lines of a log that report trouble, or else the last of all.
func tellingLines(path string) []string {
	log, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer log.Close()
	_, _ = log.Seek(-tailBytes, io.SeekEnd) // a shorter log is read whole
	tail, _ := io.ReadAll(log)
	return lastLines(string(tail))
}

// lastLines returns the last line of some output, after the last few that report trouble if there
// are any, or else after those before it.
func lastLines(output string) []string {
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return nil
	}
	trouble := slices.DeleteFunc(slices.Clone(lines[:len(lines)-1]), func(line string) bool {
		return !alarming.MatchString(line) || harmless.MatchString(line)
	})
	if len(trouble) > 0 {
		lines = append(trouble, lines[len(lines)-1])
	}
	lines = lines[max(0, len(lines)-shownLines):]
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.*s", shownRunes, line)
	}
	return lines
}
