package report

import (
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/profile"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
)

func TestProfileInEachFormat(t *testing.T) {
	const kernel, awkward = "example.org/engine/kernel.attend", "=wait<flag>"
	cell := func(number, context int, attention float64) profile.Cell {
		return profile.Cell{
			Number: number, Cell: results.Cell{Engine: "native", Backend: "cpu", Workload: "code", KVType: "f16", Threads: 2, Context: context},
			RequestedContext: context, Status: results.OK, Per: profile.PerStep, StepMS: new(attention + 4), CPUMS: new(2*attention + 8),
			Operations: []profile.Time{{Name: "attention", MS: attention}, {Name: "feed-forward", MS: 4}},
			Functions:  []profile.Time{{Name: kernel, MS: 2 * attention}, {Name: awkward, MS: 8}},
		}
	}
	r := profile.Report{Stamp: summary(t).Stamp, Folder: "my profile", CPUFile: "my profile/cpu.pprof", Cells: []profile.Cell{
		cell(1, 512, 1), cell(2, 8192, 7), cell(3, 16384, 0),
	}, Differences: []profile.Difference{{
		Axis: profile.AxisContext, From: "512, draft 0", To: "8k, draft 0", FromCell: 1, ToCell: 2, Per: profile.PerStep, Grew: []string{"attention"},
		Step:       profile.Shift{Name: "step", FromMS: 5, ToMS: 11, ChangeMS: 6},
		Operations: []profile.Shift{{Name: "attention", FromMS: 1, ToMS: 7, ChangeMS: 6}},
		Functions:  []profile.Shift{{Name: kernel, FromMS: 2, ToMS: 14, ChangeMS: 12, LowMS: new(-0.5), HighMS: new(24.5)}},
		File:       "my profile/diff-1-2.pprof",
	}}}
	failed := &r.Cells[2]
	failed.Status, failed.Warnings, failed.StepMS, failed.CPUMS, failed.Operations, failed.Functions = results.Failed, []string{"It ran out of memory."}, nil, nil, nil, nil
	for _, format := range []string{Table, Markdown, CSV} {
		var out strings.Builder
		testkit.Must(t, Profile(&out, format, r))
		assertGolden(t, "testdata/profile."+format, out.String())
	}
	want := `From 512, draft 0 to 8k, draft 0: a step goes from 5.00 to 11.0 ms. What grew: attention (+6.00 ms).
By operation, in ms per step: attention +6.00.
By function, in CPU ms per step: kernel.attend +12.0.
To see it: go tool pprof -http : 'my profile/diff-1-2.pprof'`
	if got := strings.Join(ProfileLines(r.Differences[0]), "\n"); got != want {
		t.Errorf("got:\n%s", got)
	}
}
