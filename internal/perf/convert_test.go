package perf

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/internal/testkit"
)

// stacks writes each sample as its count and its functions, leaf first.
func stacks(t testkit.Failer, script string, from, to time.Time) (all []string) {
	p, err := convert(strings.NewReader(script), from, to)
	testkit.Must(t, err)
	testkit.Must(t, p.CheckValid())
	for _, s := range p.Sample {
		all = append(all, fmt.Sprint(s.Value[0], " ", strings.Join(functions(s), " < ")))
	}
	return all
}

func functions(s *profile.Sample) (names []string) {
	for _, location := range s.Location {
		names = append(names, location.Line[0].Function.Name)
	}
	return names
}

// The file is some of what perf 6.1 printed for llama-server b9222.
func TestRecordedOutputIsCutToTheWindow(t *testing.T) {
	script, err := os.ReadFile("testdata/llama-server.txt")
	testkit.Must(t, err)
	got := stacks(t, string(script), time.Unix(961, 853599742), time.Unix(962, 100e6))
	want := []string{
		"1 ggml_vec_dot_f16", "1 __sched_yield", "1 __kmp_wait_template<kmp_flag_64<false, true>, false, false, true>", "1 ggml_compute_forward_flash_attn_ext",
		"1 __x64_sys_sched_yield < do_syscall_64 < entry_SYSCALL_64_after_hwframe < __sched_yield",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAwkwardFrames(t *testing.T) {
	for frame, want := range map[string]string{
		"\t1f (anonymous namespace)::tiny<void (int)>::run (/opt/a (copy)/lib.so (deleted))": "(anonymous namespace)::tiny<void (int)>::run",
		"\t1f runner.(*Server).run (/usr/bin/ollama)":                                        "runner.(*Server).run",
		"\t1f [unknown] (/usr/lib/libcuda.so.1)":                                             "[libcuda.so.1]",
		"\tffffffff813eecb2 [unknown] ([unknown])":                                           "[unknown]",
		"": "[unknown]",
	} {
		got := stacks(t, " 5.000000000: 1000 \n"+frame+"\n", time.Unix(0, 0), time.Unix(9, 0))
		if !slices.Equal(got, []string{"1 " + want}) || IsUnnamed(want) != strings.Contains(frame+want, "[unknown]") {
			t.Errorf("%q gave %q", frame, got)
		}
	}
	if _, err := convert(strings.NewReader("usage: perf script"), time.Time{}, time.Time{}); err == nil {
		t.Error("what is no sample was taken for none")
	}
}

func TestEveryPeriodInTheWindowIsCountedOnce(t *testing.T) {
	testkit.Property(t, 50, func(t *rapid.T) {
		var script strings.Builder
		var want, got int64
		for range rapid.IntRange(0, 20).Draw(t, "samples") {
			at, period := rapid.IntRange(0, 9).Draw(t, "at"), rapid.Int64Range(1, 1e7).Draw(t, "period")
			fmt.Fprintf(&script, " %d.000000000: %d \n", at, period)
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 3), 0, 3).Draw(t, "frames") {
				fmt.Fprintf(&script, "\t%x f%d (/lib%d.so)\n", n, n, n%2)
			}
			if script.WriteString("\n"); 3 <= at && at <= 6 {
				want += period
			}
		}
		p, err := convert(strings.NewReader(script.String()), time.Unix(3, 0), time.Unix(6, 0))
		testkit.Must(t, err)
		for _, s := range p.Sample {
			got += s.Value[1]
		}
		if got != want {
			t.Fatalf("got %d ns, want %d", got, want)
		}
	})
}
