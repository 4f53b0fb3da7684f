package cuda

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
)

// timeout allows for a driver that has to wake several cards first.
const timeout = 20 * time.Second

// installDirs are where nvidia-smi may be when it is not on PATH: under WSL, and on Windows.
func installDirs() []string {
	return []string{
		"/usr/lib/wsl/lib",
		filepath.Join(os.Getenv("SystemRoot"), "System32"),
		filepath.Join(os.Getenv("ProgramFiles"), "NVIDIA Corporation", "NVSMI"),
	}
}

var invalidField = regexp.MustCompile(`Field "([^"]+)" is not a valid field`)

// query reads the fields of every card once. A driver refuses the whole query over one field that
// it lacks, so such a field is renamed or left out; accepted is the list that worked.
func query(ctx context.Context, smi telemetry.Tool, fields []string) (rows []row, accepted []string, err error) {
	for fields = slices.Clone(fields); ; {
		out, err := smi.Run(ctx, queryFlags(fields)...)
		if err == nil {
			return parseTable(out), fields, nil
		}
		match := invalidField.FindStringSubmatch(err.Error())
		if match == nil || !slices.Contains(fields, match[1]) {
			return nil, nil, err
		}
		if i := slices.Index(fields, match[1]); fields[i] == reasonsField {
			fields[i] = oldReasonsField
		} else {
			fields = slices.Delete(fields, i, i+1)
		}
	}
}

func queryFlags(fields []string) []string {
	return []string{"--query-gpu=" + strings.Join(fields, ","), "--format=csv"}
}

// remedies are for nvidia-smi's usual complaints.
var remedies = []struct{ complaint, remedy string }{
	{"version mismatch", "reboot, so that the updated driver is loaded"},
	{"communicate with the NVIDIA driver", "install the NVIDIA driver, or load it with `sudo modprobe nvidia`"},
	{"Driver Not Loaded", "install the NVIDIA driver, or load it with `sudo modprobe nvidia`"},
	{"libnvidia-ml", "install the driver's libraries; start a container with `--gpus all`"},
	{"Insufficient Permissions", "give this user access to /dev/nvidia*, usually through the video group"},
	{"blocked by the operating system", "under WSL, update the Windows driver and run `wsl --shutdown`"},
	{"device handle", "a card has stopped responding: see `dmesg`, and reboot"},
	{"Unknown Error", "if this is a container, it has lost its GPUs: restart it"},
}

// withRemedy adds what to do about a failure of nvidia-smi.
func withRemedy(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	remedy := "run `nvidia-smi` to check the driver"
	if errors.Is(err, context.DeadlineExceeded) {
		remedy = "the driver may be hung: see `dmesg`; if it is only slow to wake, run `sudo nvidia-smi -pm 1`"
	}
	for _, known := range remedies {
		if strings.Contains(err.Error(), known.complaint) {
			remedy = known.remedy
			break
		}
	}
	return fmt.Errorf("%w; %s", err, remedy)
}
