// Package fakeengine is an engine for tests whose speed, drafts and memory are functions, and whose
// clock moves only as it works. It runs through the real planner and scheduler.
package fakeengine

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

// A State is what an engine's behaviour may depend on.
type State struct {
	engine.Settings
	Prompt   int // tokens
	Longest  int // of the launch's prompts so far
	Requests int // of the launch so far
}

// A Behaviour is one build of the engine.
type Behaviour struct {
	StepMS     func(State) float64
	Acceptance float64 // the chance of each draft, given those before it
	// Discards has accepted drafts left out of the output, and NoDrafts has none made.
	Discards, NoDrafts bool
	Rounding           uint64 // builds that differ in it write different text
	RSS, Device        func(State) int64
	KVPerToken         int64
	Fail               func(State) error
}

// Healthy returns an engine whose step grows with context and with draft depth.
func Healthy() Behaviour {
	return Behaviour{
		StepMS:     func(s State) float64 { return (8 + float64(s.Prompt)/4096) * (1 + 0.1*float64(s.Draft)) },
		Acceptance: 0.8, KVPerToken: 1000,
		RSS: func(s State) int64 { return 1<<30 + int64(s.Longest)*1000 },
	}
}

// Slowed returns b with its step time multiplied.
func (b Behaviour) Slowed(factor func(State) float64) Behaviour {
	step := b.StepMS
	b.StepMS = func(s State) float64 { return step(s) * factor(s) }
	return b
}

// A Machine runs engines, with noise in each sample and an effect for each launch.
type Machine struct {
	Seed                     uint64
	SampleNoise, LaunchNoise float64 // standard deviations of log time
	Memory                   int64   // for engines that need 1 each; 0 is plenty
	Host                     results.Host
	Warnings                 []string

	now    time.Time
	random *rand.Rand
	alive  int
	// MostAlive is how many engines were running at once.
	MostAlive int
}

// Noisy returns a machine as noisy as a shared runner.
func Noisy(seed uint64) *Machine { return &Machine{Seed: seed, SampleNoise: 0.04, LaunchNoise: 0.01} }

// Config lays pairs of key and value over the gate's defaults.
func Config(t testing.TB, settings ...string) configs.Config {
	t.Helper()
	config := configs.DefaultGate()
	for pair := range slices.Chunk(append([]string{"drafter", "mtp", "threads", "2"}, settings...), 2) {
		testkit.Must(t, config.Set(pair[0], pair[1]))
	}
	return config
}

// Run measures one build as a sweep does if undecided is nil. Otherwise the last is the head, and
// one before it the base.
func (m *Machine) Run(t testing.TB, config configs.Config, undecided func(*results.File) []int, builds ...Behaviour) *results.File {
	t.Helper()
	workload, err := workloads.Load("prose")
	testkit.Must(t, err)
	if m.random == nil {
		m.random = rand.New(rand.NewPCG(m.Seed, 0))
	}
	sweep := bench.Sweep{
		Config: config, Workloads: []*workloads.Workload{workload}, Memory: 100, Undecided: undecided,
		Clock: func() time.Time { return m.now }, Warn: func(warning string) { m.Warnings = append(m.Warnings, warning) },
	}
	if m.Memory > 0 {
		sweep.Memory = m.Memory
	}
	for i, build := range builds {
		e := bench.Engine{Name: "fake", Launcher: launcher{m, build}, Model: bench.Model{Name: "m", Context: 1 << 20}}
		if undecided != nil {
			e.Role = []string{results.Head, results.Base}[len(builds)-1-i]
		}
		sweep.Engines = append(sweep.Engines, e)
	}
	plan, err := bench.NewPlan(sweep)
	testkit.Must(t, err)
	saved, err := json.Marshal(config)
	testkit.Must(t, err)
	log, err := results.NewLog(nowhere{io.Discard}, results.Header{Cells: plan.Cells(), Config: saved, Stamp: results.Stamp{Host: m.Host}})
	testkit.Must(t, err)
	testkit.Must(t, plan.Run(t.Context(), log, nil))
	return log.File
}

type nowhere struct{ io.Writer }

func (nowhere) Close() error { return nil }

type launcher struct {
	*Machine
	Behaviour
}

func (launcher) MemoryNeeded(engine.Settings) (int64, error) { return 1, nil }

func (launcher) Forecast(engine.Settings, []int) ([]engine.Forecast, error) {
	return nil, engine.Unsupported("it cannot foresee")
}

func (l launcher) Launch(_ context.Context, settings engine.Settings) (engine.Engine, error) {
	l.now, l.alive = l.now.Add(200*time.Millisecond), l.alive+1
	l.MostAlive = max(l.MostAlive, l.alive)
	return &process{launcher: l, state: State{Settings: settings}, effect: l.LaunchNoise * l.random.NormFloat64()}, nil
}

type process struct {
	launcher
	state  State
	effect float64
}

func (p *process) Info() engine.Info {
	return engine.Info{Name: "fake", Version: "1", Settings: p.state.Settings}
}

func (p *process) Tokenize(_ context.Context, text string) ([]engine.Token, error) {
	return []rune(text), nil
}
func (p *process) Frame(context.Context, bool) (engine.Frame, error) { return engine.Frame{}, nil }
func (p *process) Suspend() error                                    { return nil }
func (p *process) Resume() error                                     { return nil }
func (p *process) ResetPeakRSS() error                               { return nil }
func (p *process) PeakRSS() (int64, error)                           { return p.RSS(p.state), nil }
func (p *process) Close() error                                      { p.alive--; return nil }

func (p *process) Generate(_ context.Context, r engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	s := &p.state
	p.now = p.now.Add(time.Duration(max(1, len(r.Prompt)-s.Longest)) * 20 * time.Microsecond)
	s.Prompt, s.Longest, s.Requests = len(r.Prompt), max(s.Longest, len(r.Prompt)), s.Requests+1
	if p.Fail != nil && p.Fail(*s) != nil {
		return engine.Result{}, p.Fail(*s)
	}
	step := time.Duration(1e6 * p.StepMS(*s) * math.Exp(p.effect+p.SampleNoise*p.random.NormFloat64()))
	text := rand.New(rand.NewPCG(uint64(r.Seed)<<24+uint64(s.Prompt), p.Rounding))
	deliver(engine.Delivery{Tokens: 1, Steps: 1})
	for made := 1; made < r.MaxTokens; {
		d := engine.Delivery{Tokens: 1, Steps: 1}
		if !p.NoDrafts {
			d.Drafted = min(s.Draft, r.MaxTokens-made-1)
		}
		for d.Accepted < d.Drafted && text.Float64() < p.Acceptance {
			d.Accepted++
		}
		if !p.Discards {
			d.Tokens += d.Accepted
		}
		p.now, made = p.now.Add(step), made+d.Tokens
		deliver(d)
	}
	memory := engine.Memory{KV: new(int64(s.Prompt) * p.KVPerToken), KVAllocated: new(int64(s.Context) * p.KVPerToken)}
	if p.Device != nil {
		memory.Device = new(p.Device(*s))
	}
	return engine.Result{PromptTokens: s.Prompt, Memory: memory}, nil
}
