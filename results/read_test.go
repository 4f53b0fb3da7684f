package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/montanaflynn/stats"
	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/internal/testkit"
)

func TestSummarizeFileGivesWhatSummarizeDoes(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.jsonl")
	// Totals share out steps in fractions, whose sum depends on its order in the last bits.
	rounded := func(s Summary) Summary {
		for i, c := range s.Cells {
			for _, figure := range reflect.ValueOf(&s.Cells[i]).Elem().Fields() {
				if f, ok := figure.Interface().(*float64); ok && f != nil && c.Status == OK {
					*f = float64(float32(*f))
				}
			}
		}
		return s
	}
	for _, path := range append(paths, testkit.File(t, "cut.jsonl", readSample(t)[:20000])) {
		f, err := Open(path)
		testkit.Must(t, err)
		got, cut, err := SummarizeFile(path)
		if err != nil || cut != f.CutBytes || !reflect.DeepEqual(rounded(got), rounded(f.Summarize())) {
			t.Errorf("%s gave another summary, or the error %v", path, err)
		}
	}
}

func TestSummarizeFileRefusesDamageInADeliveryThatItDoesNotKeep(t *testing.T) {
	path := testkit.File(t, "damaged.jsonl", strings.Replace(readSample(t), "[1764139,1,", "[1,1,", 1))
	if _, _, err := SummarizeFile(path); err == nil || !strings.Contains(err.Error(), "out of order") {
		t.Errorf("got %v", err)
	}
}

func TestTheDecoderAgreesWithPackageJSON(t *testing.T) {
	const line = `{"sample":{"cell":1,"deliveries":[[10,1,1,0,0],[250,3,1,2,2]],"peak_rss":{"bytes":7}}}`
	if !new(decoder).cutDeliveries([]byte(line)) {
		t.Fatal("an ordinary sample takes the slow way")
	}
	for at := range len(line) {
		for _, insert := range []string{"", "0", "-", " ", ",", "]", "[", ",9", ".5", "9999999999999999999", `"x":{"y":1,"deliveries":[[1,1,1,0,0]]},`} {
			for cut := range 3 {
				text := []byte(line[:at] + insert + line[min(len(line), at+cut):])
				var want record
				wantErr := json.Unmarshal(text, &want)
				if got, err := new(decoder).decode(text); (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
					t.Fatalf("%s gave %+v and %v, not %+v and %v", text, got.Sample, err, want.Sample, wantErr)
				}
			}
		}
	}
}

func TestGapsHaveThePercentilesThatSortingGives(t *testing.T) {
	testkit.Property(t, 200, func(t *rapid.T) {
		var all []time.Duration
		var floats []float64
		size, most := rapid.IntRange(1, 500).Draw(t, "size"), rapid.SampledFrom([]int{0, 3, 1e9}).Draw(t, "most")
		for _, gap := range rapid.SliceOfN(rapid.IntRange(0, most), size, size).Draw(t, "gaps") {
			all, floats = append(all, time.Duration(gap)), append(floats, milliseconds(time.Duration(gap)))
		}
		wantMedian, _ := stats.Median(floats)
		wantRare, _ := stats.PercentileNearestRank(floats, 99)
		if median, rare := medianAndRare(all); median != wantMedian || rare != wantRare {
			t.Fatalf("got %v and %v, not %v and %v", median, rare, wantMedian, wantRare)
		}
	})
}

func TestAnImportedCellSaysWhatItIs(t *testing.T) {
	s, _, err := SummarizeFile("testdata/v1-imported.jsonl")
	testkit.Must(t, err)
	c := s.Cells[1]
	if *c.DecodeTPS != 80.25 || c.Context != 4096 || c.Source != "llama-bench" || c.Definition == "" || !strings.Contains(c.Warnings[0], c.Definition) ||
		c.StepMS != nil || c.Unknown["step_ms"] == "" || s.Ended != EndedImported || s.Findings.SpeedKept[0].Low != nil {
		t.Errorf("got %+v", c)
	}
	data, err := os.ReadFile("testdata/v1-imported.jsonl")
	testkit.Must(t, err)
	for damage := range slices.Chunk([]string{`"decode_tps":80.25`, `"decode_tps":0`, `"imported":`, `"other":`, `{"end"`, `{"launch":{"id":1}}` + "\n" + `{"end"`}, 2) {
		if _, err := Read(strings.NewReader(strings.Replace(string(data), damage[0], damage[1], 1))); err == nil || !strings.Contains(err.Error(), "imported") {
			t.Errorf("%s gave %v", damage[1], err)
		}
	}
}

func TestAResultOverTheLimitIsRefused(t *testing.T) {
	path := testkit.File(t, "long.jsonl", readSample(t)+strings.Repeat("x", maxLineBytes+1))
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "line 37 is over the limit of 16 MiB") {
		t.Errorf("got %v", err)
	}
}
