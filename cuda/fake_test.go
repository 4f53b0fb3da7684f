package cuda

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const machineVariable = "DECODEBENCH_FAKE_SMI"

// A machine is what the fake nvidia-smi, which is this binary under that name, reports.
type machine struct {
	Cards     []map[string]string // a field that is absent reads [N/A]
	Lacks     []string            // fields that the driver refuses
	Listing   string
	Report    string
	Complaint string // makes every call fail
	NoLoop    bool
	CRLF      bool
}

func TestMain(m *testing.M) {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "nvidia-smi") {
		os.Exit(fakeSMI(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func fakeSMI(args []string) int {
	for first := true; ; first = false {
		var m machine
		data, _ := os.ReadFile(os.Getenv(machineVariable))
		if json.Unmarshal(data, &m) != nil { // it is being rewritten
			time.Sleep(time.Millisecond)
			continue
		}
		out, status := m.answer(args, first)
		if m.CRLF {
			out = strings.ReplaceAll(out, "\n", "\r\n")
		}
		if _, err := fmt.Print(out); err != nil || status != 0 || !slices.Contains(args, "--loop-ms=200") {
			return status
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (m machine) answer(args []string, first bool) (out string, status int) {
	switch {
	case m.Complaint != "":
		return m.Complaint + "\n", 9
	case args[0] == "-L":
		return m.Listing, 0
	case slices.Equal(args, []string{"-q", "-x"}):
		return m.Report, 0
	case args[1] != "--format=csv", len(args) > 2 && m.NoLoop:
		return "Invalid combination of input arguments.\n", 2
	}
	fields := strings.Split(strings.TrimPrefix(args[0], "--query-gpu="), ",")
	for _, field := range fields {
		if slices.Contains(m.Lacks, field) {
			return fmt.Sprintf("Field %q is not a valid field to query.\n\n", field), 2
		}
	}
	if first {
		out = strings.Replace(strings.Join(fields, ", "), "power.draw,", "power.draw [W],", 1) + "\n"
	}
	for i, card := range m.Cards {
		out += fmt.Sprint(i)
		for _, field := range fields[1:] {
			out += ", " + cmp.Or(card[field], "[N/A]")
		}
		out += "\n"
	}
	return out, 0
}

// install makes the fake the only nvidia-smi on PATH, with every card visible.
func install(t *testing.T, m machine) {
	dir, name := t.TempDir(), "nvidia-smi"
	link := os.Symlink
	if runtime.GOOS == "windows" {
		name, link = name+".exe", copyFile
	}
	self, err := os.Executable()
	check(t, err)
	check(t, link(self, filepath.Join(dir, name)))
	t.Setenv("PATH", dir)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	t.Setenv(machineVariable, filepath.Join(dir, "machine.json"))
	for _, variable := range []string{"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"} {
		t.Setenv(variable, "") // so that it is restored
		check(t, os.Unsetenv(variable))
	}
	become(t, m)
}

func become(t *testing.T, m machine) {
	check(t, os.WriteFile(os.Getenv(machineVariable), []byte(asJSON(m)), 0o644))
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o755)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}
