package bench

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/results"
	"github.com/decodebench/decodebench/workloads"
)

const (
	prefillPerToken = 100 * time.Microsecond
	kvPerToken      = 100
)

// A world is a launcher of fake engines, and the clock that only they advance.
type world struct {
	t   *testing.T
	now time.Time

	// burst is how many steps arrive together after the first; 0 is one. If merged, they come as one delivery.
	burst  int
	merged bool
	// slowdown multiplies the time of a step. nil is 1.
	slowdown func(e *fake) float64
	// sabotage may change a request, or fail it.
	sabotage func(e *fake, r *engine.Request) error
	// misreport may change what the engine says of its settings.
	misreport func(*engine.Settings)
	looping   func(seed uint32) bool
	memory    func(engine.Settings) int64
	// refuse may fail a launch.
	refuse func(engine.Settings) error
	// bind may say that some of the engine's settings are fixed.
	bind    func(*Engine)
	devices map[string]Device
	// bandwidth, if set, is the host's.
	bandwidth func() *float64
	// bytesPerToken, if set, takes the tokenizer away. A text prompt then has a frame of 20 tokens.
	bytesPerToken float64

	launched  []*fake
	mostAlive int
	turns     []turn
}

// A turn is a request that was made.
type turn struct {
	engine  *fake
	request engine.Request
}

// stepTime grows with context and with depth: 2 ms at 1024 tokens and draft 0.
func stepTime(context, draft int) time.Duration {
	return time.Millisecond + time.Duration(context)*time.Millisecond/1024 + time.Duration(draft)*time.Millisecond/2
}

func (w *world) Launch(_ context.Context, settings engine.Settings) (engine.Engine, error) {
	if w.refuse != nil && w.refuse(settings) != nil {
		return nil, w.refuse(settings)
	}
	e := &fake{world: w, settings: settings}
	w.launched = append(w.launched, e)
	w.mostAlive = max(w.mostAlive, w.alive())
	w.now = w.now.Add(time.Second)
	return e, nil
}

func (w *world) alive() (n int) {
	for _, e := range w.launched {
		if !e.closed {
			n++
		}
	}
	return n
}

func (w *world) MemoryNeeded(settings engine.Settings) (int64, error) {
	if settings.Backend == "metal" {
		return 0, engine.Unsupported("no such device")
	}
	if w.memory == nil {
		return 1, nil
	}
	return w.memory(settings), nil
}

func (w *world) Forecast(settings engine.Settings, contexts []int) (all []engine.Forecast, _ error) {
	for _, context := range contexts {
		all = append(all, engine.Forecast{Load: time.Second, Prefill: time.Duration(context) * prefillPerToken, Step: stepTime(context, settings.Draft)})
	}
	return all, nil
}

// A fake has a token for each byte. Its steps accept all of their drafts and then none, in turn.
type fake struct {
	*world
	settings          engine.Settings
	prefix            []engine.Token
	suspended, closed bool
	peak              int64
	computed          int
}

func (e *fake) Info() engine.Info {
	info := engine.Info{Name: "fake", Version: "1", Settings: e.settings}
	if e.misreport != nil {
		e.misreport(&info.Settings)
	}
	return info
}

func (e *fake) Tokenize(_ context.Context, text string) (tokens []engine.Token, _ error) {
	if e.bytesPerToken > 0 {
		return nil, errors.ErrUnsupported
	}
	for _, b := range []byte(text) {
		tokens = append(tokens, engine.Token(b))
	}
	return tokens, nil
}

func (e *fake) Frame(context.Context, bool) (engine.Frame, error) { return engine.Frame{}, nil }
func (e *fake) Suspend() error                                    { e.suspended = true; return nil }
func (e *fake) Resume() error                                     { e.suspended = false; return nil }
func (e *fake) ResetPeakRSS() error                               { return nil }
func (e *fake) PeakRSS() (int64, error)                           { return e.peak, nil }
func (e *fake) Close() error                                      { e.closed = true; return nil }

func (e *fake) Generate(ctx context.Context, r engine.Request, deliver func(engine.Delivery)) (engine.Result, error) {
	for _, other := range e.launched {
		if awake := !other.suspended && !other.closed; awake != (other == e) {
			e.t.Errorf("while draft %d runs, draft %d is awake: %v", e.settings.Draft, other.settings.Draft, awake)
		}
	}
	e.turns = append(e.turns, turn{e, r})
	if r.Text != "" {
		r.Prompt = make([]engine.Token, 20+int(float64(len(r.Text))/e.bytesPerToken))
	}
	if e.sabotage != nil {
		if err := errors.Join(e.sabotage(e, &r), ctx.Err()); err != nil {
			return engine.Result{}, err
		}
	}
	length := len(r.Prompt)
	cached := min(len(e.prefix), r.Prefix)
	if !slices.Equal(e.prefix[:cached], r.Prompt[:cached]) {
		cached = 0
	}
	e.prefix, e.peak, e.computed = r.Prompt[:r.Prefix], max(e.peak, 1000*int64(length)), e.computed+length-cached
	e.now = e.now.Add(time.Duration(length-cached) * prefillPerToken)
	decodeStart := e.now
	e.decode(r, deliver)
	return engine.Result{
		PromptTokens: length, CachedTokens: cached, Stopped: e.bytesPerToken > 0 && r.MaxTokens < e.turns[len(e.turns)-1].request.MaxTokens, Decode: e.now.Sub(decodeStart),
		Memory: engine.Memory{KV: new(int64(length * kvPerToken)), KVAllocated: new(int64(e.settings.Context * kvPerToken))},
	}, nil
}

func (e *fake) decode(r engine.Request, deliver func(engine.Delivery)) {
	made := 0
	ids := func(n int) (all []engine.Token) {
		for range n {
			if made++; e.looping != nil && e.looping(r.Seed) {
				all = append(all, engine.Token(made%2))
			} else {
				all = append(all, engine.Token(int(r.Seed%1000)+made))
			}
		}
		return all
	}
	deliver(engine.Delivery{Tokens: 1, IDs: ids(1), Steps: 1})
	var held []engine.Delivery
	for step := 0; made < r.MaxTokens; step++ {
		factor := 1.0
		if e.slowdown != nil {
			factor = e.slowdown(e)
		}
		e.now = e.now.Add(time.Duration(factor * float64(stepTime(len(r.Prompt), e.settings.Draft))))
		accepted := min(e.settings.Draft*(1-step%2), r.MaxTokens-made-1)
		d := engine.Delivery{Tokens: 1 + accepted, IDs: ids(1 + accepted), Steps: 1, Drafted: e.settings.Draft, Accepted: accepted}
		if e.merged && len(held) > 0 {
			h := held[0]
			held[0] = engine.Delivery{Tokens: h.Tokens + d.Tokens, IDs: append(h.IDs, d.IDs...), Steps: h.Steps + 1, Drafted: h.Drafted + d.Drafted, Accepted: h.Accepted + d.Accepted}
		} else {
			held = append(held, d)
		}
		if (step+1)%max(1, e.burst) == 0 || made == r.MaxTokens {
			for _, d := range held {
				deliver(d)
			}
			held = nil
		}
	}
}

// plan makes a plan from pairs of key and value, over two contexts, drafts 0 and 2, and 25 tokens.
func (w *world) plan(memory int64, settings ...string) (*Plan, error) {
	config := configs.Default()
	settings = append([]string{"context", "1k,2k", "draft", "0,2", "drafter", "mtp", "threads", "3", "tokens", "25"}, settings...)
	for pair := range slices.Chunk(settings, 2) {
		testkit.Must(w.t, config.Set(pair[0], pair[1]))
	}
	workload, err := workloads.Load("prose")
	testkit.Must(w.t, err)
	footprint := func(c results.Cell) results.Memory {
		return results.Memory{KV: new(int64(-1)), Recurrent: new(int64(77)), DraftKV: new(int64(int(c.Draft) * c.Context))}
	}
	e := Engine{Name: "fake", Launcher: w, Model: Model{Name: "m", Path: "m.gguf", Context: 1 << 20, Footprint: footprint}}
	if w.bind != nil {
		w.bind(&e)
	}
	return NewPlan(Sweep{
		Config: config, Workloads: []*workloads.Workload{workload}, Memory: memory,
		Engines: []Engine{e}, Devices: w.devices, Bandwidth: w.bandwidth, Clock: func() time.Time { return w.now },
	})
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func (w *world) newLog(p *Plan) *results.Log {
	log, err := results.NewLog(discard{io.Discard}, results.Header{Cells: p.Cells()})
	testkit.Must(w.t, err)
	return log
}

// sweep runs a plan to its end, with 100 bytes of memory.
func (w *world) sweep(settings ...string) (*results.File, results.Summary) {
	w.t.Helper()
	p, err := w.plan(100, settings...)
	testkit.Must(w.t, err)
	log := w.newLog(p)
	testkit.Must(w.t, p.Run(w.t.Context(), log, nil))
	if w.alive() > 0 {
		w.t.Errorf("%d engines are still running", w.alive())
	}
	return log.File, log.File.Summarize()
}
