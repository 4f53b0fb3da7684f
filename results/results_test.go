package results

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/testkit"
)

// sampleOfVersion1 was saved by a real sweep. It must open unchanged in every release.
const sampleOfVersion1 = "testdata/v1.jsonl"

func readSample(t *testing.T) string {
	data, err := os.ReadFile(sampleOfVersion1)
	testkit.Must(t, err)
	return string(data)
}

func TestVersion1OpensWhole(t *testing.T) {
	for _, path := range []string{sampleOfVersion1, "testdata/v1-servers.jsonl", "testdata/v1-gate.jsonl", "testdata/v1-imported.jsonl"} {
		t.Run(path, func(t *testing.T) { assertOpensWhole(t, path) })
	}
}

func assertOpensWhole(t *testing.T, path string) {
	saved, err := os.ReadFile(path)
	testkit.Must(t, err)
	f, err := Open(path)
	testkit.Must(t, err)
	if records := 2 + len(f.Launches) + len(f.Samples) + len(f.Failures); records != bytes.Count(saved, []byte("\n")) || f.Summarize().Cells[0].Status != OK {
		t.Errorf("read %d records, and the first cell is %s", records, f.Summarize().Cells[0].Status)
	}
	// Writing it again shows that no field was dropped or renamed.
	var again bytes.Buffer
	log, err := NewLog(&disk{Buffer: &again, room: math.MaxInt}, f.Header)
	testkit.Must(t, err)
	for _, l := range f.Launches {
		_, err = log.AddLaunch(l)
		testkit.Must(t, err)
	}
	for _, s := range f.Samples {
		testkit.Must(t, log.AddSample(s))
	}
	for _, failure := range f.Failures {
		testkit.Must(t, log.AddFailure(failure))
	}
	testkit.Must(t, log.AddEnd(*f.End))
	for line := range strings.Lines(string(saved)) {
		if !strings.Contains(again.String(), line) {
			t.Fatalf("this record did not survive: %s", line)
		}
	}
}

func TestAFileCutAnywhereOpensAndCanBeAddedTo(t *testing.T) {
	whole := readSample(t)
	for size := strings.Index(whole, "\n"); size <= len(whole); size += 211 {
		path := testkit.File(t, "cut.jsonl", whole[:size])
		before, err := Open(path)
		testkit.Must(t, err)
		before.Summarize()
		log, err := Append(path)
		testkit.Must(t, err)
		testkit.Must(t, errors.Join(log.AddEnd(End{Reason: EndedRuns}), log.Close()))
		after, err := Open(path)
		testkit.Must(t, err)
		wholeSamples := strings.Count(whole[:strings.LastIndex((whole + "\n")[:size+1], "\n")], `{"sample"`)
		if len(after.Samples) != wholeSamples || !reflect.DeepEqual(after.Samples, before.Samples) || after.End == nil || after.CutBytes != 0 {
			t.Fatalf("cut at %d: %d of %d samples are left", size, len(after.Samples), wholeSamples)
		}
	}
}

// A disk takes so many bytes, and then part of a write.
type disk struct {
	*bytes.Buffer
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), d.room-d.Len())])
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (*disk) Close() error { return nil }

func TestAFullDiskLosesOnlyTheLastRecord(t *testing.T) {
	out := &disk{&bytes.Buffer{}, 2000}
	log, err := NewLog(out, Header{Cells: make([]PlannedCell, 1)})
	for err == nil {
		err = log.AddFailure(Failure{Reason: "x"})
	}
	saved, readErr := Read(out)
	if !strings.Contains(err.Error(), "--resume") || readErr != nil || len(saved.Failures) < 5 || len(saved.Failures) != len(log.File.Failures) {
		t.Errorf("writing gave %v and reading %v, with %d failures in the log", err, readErr, len(log.File.Failures))
	}
}

func TestFilesThatCannotBeReadSayWhy(t *testing.T) {
	whole := readSample(t)
	for content, want := range map[string]string{
		"":                                    "not a decodebench result",
		"{\n  \"cells\": []}":                 "not a decodebench result",
		strings.ReplaceAll(whole, "\n", "\r"): "its header is damaged",
		whole + whole:                         "a second result starts here",
		strings.Replace(whole, `"version":1,`, `"version":2,`, 1):               "upgrade decodebench",
		strings.Replace(whole, "\n", "\n{oops\n", 1):                            "line 2 is damaged",
		strings.Replace(whole, `{"sample":{"cell":`, `{"sample":{"cell":77`, 2): "there is no cell",
	} {
		if _, err := Read(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRecordsAndFieldsFromALaterReleaseAreSkipped(t *testing.T) {
	want, err := Open(sampleOfVersion1)
	testkit.Must(t, err)
	later := strings.NewReplacer("\n", "\r\n{\"novelty\":{}}\r\n", `{"sample":{`, `{"sample":{"novelty":1,`).Replace("\ufeff" + readSample(t))
	if got, err := Read(strings.NewReader(later)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got a different file, or the error %v", err)
	}
}

func TestAResultIsNeverOverwrittenOrSharedByTwoRuns(t *testing.T) {
	path := testkit.File(t, "result.jsonl", readSample(t))
	if _, err := Create(path, Header{}); err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("Create gave %v", err)
	}
	first, err := Append(path)
	testkit.Must(t, err)
	defer first.Close()
	if _, err := Append(path); runtime.GOOS != "windows" && (err == nil || !strings.Contains(err.Error(), "another decodebench")) {
		t.Errorf("a second Append gave %v", err)
	}
}

func TestIntervalsCoverTheTruthNineteenTimesInTwenty(t *testing.T) {
	const trials, launchSpread, sharedSpread = 4000, 0.05, 0.1
	random := rand.New(rand.NewPCG(1, 1))
	for _, launches := range []int{3, 8} {
		var rateCovered, ratioCovered float64
		for range trials {
			slow, fast := series{}, series{}
			for round := range launches {
				shared := sharedSpread * random.NormFloat64()
				second := func() time.Duration {
					return time.Duration(1e9 * (1 + shared) * (1 + launchSpread*random.NormFloat64()))
				}
				slow[round], fast[round] = span{tokens: 100, time: second()}, span{tokens: 150, time: second()}
			}
			if rate := slow.rate(); *rate.low <= 100 && 100 <= *rate.high {
				rateCovered++
			}
			if ratio := fast.over(slow); *ratio.low <= 1.5 && 1.5 <= *ratio.high {
				ratioCovered++
			}
		}
		if math.Abs(rateCovered/trials-0.95) > 0.015 || math.Abs(ratioCovered/trials-0.95) > 0.015 {
			t.Errorf("with %d launches, rates are covered %.3f of the time and ratios %.3f", launches, rateCovered/trials, ratioCovered/trials)
		}
	}
}

// fileOf has a cell for each draft depth from 0, with a launch for each of its times in milliseconds.
func fileOf(times ...[]time.Duration) *File {
	f := &File{}
	for draft, launches := range times {
		f.Header.Cells = append(f.Header.Cells, PlannedCell{Cell: Cell{Draft: Count(draft)}})
		for round, ms := range launches {
			f.Launches = append(f.Launches, Launch{Round: round + 1, Group: round})
			f.Samples = append(f.Samples, Sample{Cell: draft, Launch: len(f.Launches), Deliveries: []Delivery{
				{At: 1, Tokens: 1, Steps: 1}, {At: 1 + ms*time.Millisecond, Tokens: 1, Steps: 1, Drafted: draft},
			}})
		}
	}
	return f
}

func TestTheBestDraftIsNamedOnlyWhenTheDataCanTell(t *testing.T) {
	type ms = []time.Duration
	plain := ms{100, 200, 150}
	for _, c := range []struct {
		file *File
		want BestDraft
	}{
		{fileOf(plain, ms{80, 161, 120}, ms{60, 120, 91}), BestDraft{DraftWins, 0, 2, []int{}}},
		{fileOf(plain, ms{62, 119, 91}, ms{60, 120, 91}), BestDraft{DraftWins, 0, 2, []int{1}}},
		{fileOf(plain, ms{120, 241, 180}, ms{150, 300, 226}), BestDraft{PlainWins, 0, 1, []int{}}},
		{fileOf(plain, ms{80, 210, 120}), BestDraft{Undecided, 0, 1, []int{}}},
		{fileOf(ms{100}, ms{10}), BestDraft{Undecided, 0, 1, []int{}}},
	} {
		if got := c.file.Summarize().Findings.BestDraft[0]; !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func TestRandomWeightsGiveADraftCellItsStepTimeOnly(t *testing.T) {
	f := fileOf([]time.Duration{10, 10}, []time.Duration{12, 12})
	f.Header.Stamp.Model.RandomWeights = true
	s := f.Summarize()
	if c := s.Cells[1]; *c.StepMS != 12 || c.DecodeTPS != nil || c.AcceptanceRate != nil || c.Speedup != nil || c.TokensPerStep != nil || s.Cells[0].DecodeTPS == nil {
		t.Errorf("got %+v", s.Cells)
	}
}

func TestAnEngineClockThatDisagreesIsAWarningAndChangesNothing(t *testing.T) {
	f := fileOf([]time.Duration{10, 10})
	f.Samples[0].EngineDecode, f.Samples[1].EngineDecode = 8*time.Millisecond, 8*time.Millisecond
	if c := f.Summarize().Cells[0]; *c.DecodeTPS != 100 || *c.EngineDecodeTPS != 125 || len(c.Warnings) != 1 {
		t.Errorf("got %v and %v, with warnings %q", *c.DecodeTPS, *c.EngineDecodeTPS, c.Warnings)
	}
}

func TestWhatArrivesJustAfterTheFirstTokenIsNotDecoding(t *testing.T) {
	f := fileOf([]time.Duration{1})
	f.Samples[0].Deliveries, f.Samples[0].Totals = nil, &Totals{Steps: 11}
	for i := range 12 { // bursts of four, 40 ms apart, that take a moment to read
		f.Samples[0].Deliveries = append(f.Samples[0].Deliveries, Delivery{At: time.Duration(i/4*40000+i%4*20) * time.Microsecond, Tokens: 1})
	}
	if c := f.Summarize().Cells[0]; *c.DecodeTPS != 100 || *c.StepMS != 10 {
		t.Errorf("got %v tok/s and %v ms a step", *c.DecodeTPS, *c.StepMS)
	}
}
