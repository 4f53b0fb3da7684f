package profile

import (
	"bytes"
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/protocol"
)

// asEngine, as its first argument, makes the test binary a scripted engine. The others are its quirks.
const asEngine = "be-an-engine"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asEngine {
		server := protocol.Server{Name: "scripted", Launcher: &scripted{quirks: os.Args[2:]}}
		if server.Serve(context.Background(), os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// A scripted engine claims 1 ms a step in attention for each 128 tokens of context, and 4 ms in its
// feed-forward network, or 10 if it is slow. Its CPU profile has twice that, as of two threads.
type scripted struct {
	quirks   []string
	settings engine.Settings
}

func (s *scripted) has(quirk string) bool { return slices.Contains(s.quirks, quirk) }

func (s *scripted) Launch(_ context.Context, settings engine.Settings) (engine.Engine, error) {
	s.settings = settings
	return s, nil
}

func (s *scripted) Info() engine.Info { return engine.Info{Settings: s.settings} }
func (*scripted) Close() error        { return nil }

func (*scripted) Frame(context.Context, bool) (engine.Frame, error) { return engine.Frame{}, nil }
func (*scripted) Tokenize(_ context.Context, text string) ([]engine.Token, error) {
	return []rune(text), nil
}

func (s *scripted) Generate(_ context.Context, r engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	deliver(engine.Delivery{IDs: []engine.Token{0}})
	var steps time.Duration
	for made := 1; made < r.MaxTokens; steps++ {
		d := engine.Delivery{Drafted: min(s.settings.Draft, r.MaxTokens-made-1)}
		for d.Accepted = d.Drafted; len(d.IDs) <= d.Accepted; made++ {
			d.IDs = append(d.IDs, engine.Token(made))
		}
		time.Sleep(time.Millisecond)
		deliver(d)
	}
	result := engine.Result{PromptTokens: len(r.Prompt)}
	if !r.Profile || s.has("silent") {
		return result, nil
	}
	attention, network := steps*time.Duration(len(r.Prompt)/128)*time.Millisecond, steps*4*time.Millisecond
	if s.has("slow") {
		network = steps * 10 * time.Millisecond
	}
	cpu := cpuProfile(map[string]time.Duration{"attend": 2 * attention, "multiply": 2 * network})
	result.Profile = &engine.Profile{CPU: cpu, Heap: cpu, Timings: []engine.Timing{
		{Phase: "verify", Operation: "attention", Time: attention},
		{Phase: "verify", Operation: "feed-forward", Time: network / 2}, {Phase: "draft", Operation: "feed-forward", Time: network / 2},
	}}
	switch {
	case s.has("garbled"):
		result.Profile.CPU = []byte("not a profile")
	case s.has("negative"):
		result.Profile.Timings[0].Time = -1
	}
	return result, nil
}

// cpuProfile has counts and a period in microseconds, unlike Go's.
func cpuProfile(times map[string]time.Duration) []byte {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "ticks", Unit: "count"}}, PeriodType: &profile.ValueType{Type: "cpu", Unit: "microseconds"}, Period: 100}
	for name, spent := range times {
		id := uint64(len(p.Function) + 1)
		p.Function = append(p.Function, &profile.Function{ID: id, Name: name})
		p.Location = append(p.Location, &profile.Location{ID: id, Line: []profile.Line{{Function: p.Function[id-1]}}})
		p.Sample = append(p.Sample, &profile.Sample{Location: p.Location[id-1 : id], Value: []int64{spent.Microseconds() / p.Period}})
	}
	var data bytes.Buffer
	_ = p.Write(&data) // into memory
	return data.Bytes()
}
