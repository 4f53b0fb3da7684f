package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// ResetPeakRSS starts a new peak. Only Linux can.
func (p *Process) ResetPeakRSS() error {
	if runtime.GOOS != "linux" {
		return errors.ErrUnsupported
	}
	for _, pid := range family(p.cmd.Process.Pid) {
		if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0); err != nil {
			return err
		}
	}
	return nil
}

// PeakRSS returns the sum of the peaks of the process and its descendants. Where the system keeps
// no peak, it is the largest size of the process that a call to PeakRSS has seen.
func (p *Process) PeakRSS() (int64, error) {
	var total int64
	for _, pid := range family(p.cmd.Process.Pid) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if match := highWaterMark.FindSubmatch(status); match != nil {
			kibibytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
			total += kibibytes << 10
		}
	}
	if total > 0 {
		return total, nil
	}
	info, err := (&process.Process{Pid: int32(p.cmd.Process.Pid)}).MemoryInfo()
	if err != nil {
		return 0, err
	}
	p.peak = max(p.peak, int64(info.RSS))
	return p.peak, nil
}

// family returns pid and, where /proc lists them, its descendants.
func family(pid int) []int {
	pids := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, family(child)...)
			}
		}
	}
	return pids
}
