//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

// BenchmarkReport runs report on a sweep of 24 cells whose samples have 128 deliveries each.
// The larger file takes 3 GB of disk.
func BenchmarkReport(b *testing.B) {
	for _, samples := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(samples, "-samples"), func(b *testing.B) {
			u := newUser(b)
			writeLongSweep(b, filepath.Join(u.home, "long.jsonl"), samples)
			for b.Loop() {
				cmd := exec.Command(self(b), "report", "long.jsonl")
				_, wait := u.startCommand(cmd)
				o := wait()
				if o.status != 0 || strings.Contains(o.stdout, "failed") {
					b.Fatalf("status %d\n%s%s", o.status, o.stdout, o.stderr)
				}
				b.ReportMetric(o.cpu.Seconds(), "cpu-s")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
		})
	}
}

// writeLongSweep writes records as text, since a Log would keep every sample in memory.
func writeLongSweep(b *testing.B, path string, samples int) {
	const drafts, contexts, perLaunch = 4, 6, 4
	saved, err := results.Open("results/testdata/v1.jsonl")
	testkit.Must(b, err)
	header, cell := saved.Header, saved.Header.Cells[0]
	header.Cells = nil
	for i := range drafts * contexts {
		cell.Draft, cell.Context = results.Count(i/contexts), 512<<(i%contexts)
		header.Cells = append(header.Cells, cell)
	}
	file, err := os.Create(path)
	testkit.Must(b, err)
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	records := json.NewEncoder(out)
	testkit.Must(b, records.Encode(map[string]any{"header": header}))
	launch, sample := saved.Launches[0], saved.Samples[len(saved.Samples)-1]
	sample.Deliveries = nil
	var deliveries []byte
	for i := range samples {
		if i%(contexts*perLaunch) == 0 {
			n := i / (contexts * perLaunch)
			launch.ID, launch.Side, launch.Round, launch.Group = n+1, n%drafts, n/drafts+1, n/drafts+1
			testkit.Must(b, records.Encode(map[string]any{"launch": launch}))
		}
		sample.Launch, sample.Cell, sample.Number = launch.ID, launch.Side*contexts+i%contexts, i/contexts%perLaunch
		sample.PromptTokens, deliveries = header.Cells[sample.Cell].Context, deliveries[:0]
		for at, n := int64(0), 0; n < 128; n++ {
			at += 18e6 + random.Int64N(4e6)
			accepted := byte(random.IntN(launch.Side + 1))
			deliveries = append(strconv.AppendInt(append(deliveries, ",["...), at, 10), ',', '1'+accepted, ',', '1', ',', '0'+byte(launch.Side), ',', '0'+accepted, ']')
		}
		fields, err := json.Marshal(sample)
		testkit.Must(b, err)
		before, after, _ := strings.Cut(string(fields), `"deliveries":null`)
		fmt.Fprintf(out, `{"sample":%s"deliveries":[%s]%s}`+"\n", before, deliveries[1:], after)
	}
	testkit.Must(b, errors.Join(out.Flush(), file.Sync(), file.Close()))
}
