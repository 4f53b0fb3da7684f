package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/configs"
	fake "github.com/decodebench/decodebench/internal/fakeengine"
	"github.com/decodebench/decodebench/internal/units"
	"github.com/decodebench/decodebench/results"
)

// gate runs builds until their verdict is in.
func gate(t *testing.T, m *fake.Machine, config configs.Config, builds ...fake.Behaviour) (Comparison, *results.File) {
	t.Helper()
	file := m.Run(t, config, func(f *results.File) []int { return Within(f, config.Gate).Undecided() }, builds...)
	return Within(file, config.Gate), file
}

// found lists the changes with a verdict, as "metric context/draft cause".
func found(c Comparison, verdict Verdict) (all []string) {
	for _, change := range c.Changes {
		if change.Verdict == verdict {
			all = append(all, strings.TrimSpace(fmt.Sprintf("%s %s/%d %s", change.Metric, units.Tokens(change.Context), change.Draft, change.Cause)))
		}
	}
	return all
}

func assertContains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from: %s", want, text)
		}
	}
}

// atSpeeds returns an engine with these tokens a second at each context, when it does not draft.
func atSpeeds(speeds map[int]float64) fake.Behaviour {
	b := fake.Healthy()
	b.StepMS = func(s fake.State) float64 { return 1000 / max(1, speeds[s.Prompt]) }
	return b
}

func slowedWhen(factor float64, when func(fake.State) bool) fake.Behaviour {
	return fake.Healthy().Slowed(func(s fake.State) float64 {
		if when(s) {
			return factor
		}
		return 1
	})
}

func changed(b fake.Behaviour, change func(*fake.Behaviour)) fake.Behaviour {
	change(&b)
	return b
}

func constant(bytes int64) func(fake.State) int64 { return func(fake.State) int64 { return bytes } }

// The figures are those that users of real engines reported.
var regressionsThatPeopleMet = []struct {
	name       string
	settings   []string
	base, head fake.Behaviour
	want       []string
	summary    string
}{
	{
		"steeper with context", []string{"context", "1k,8k,32k", "draft", "0"},
		atSpeeds(map[int]float64{1 << 10: 51.6, 8 << 10: 44.3, 32 << 10: 36.1}), atSpeeds(map[int]float64{1 << 10: 37.4, 8 << 10: 12.6, 32 << 10: 3.8}),
		[]string{"decode_tps 1k/0 steeper", "decode_tps 8k/0 steeper", "decode_tps 32k/0 steeper", "context_cost 32k/0"},
		"The loss grows with context.",
	},
	{
		"steeper only with speculation", []string{"context", "512,8k"}, fake.Healthy(),
		fake.Healthy().Slowed(func(s fake.State) float64 {
			return 1 + float64(min(1, s.Draft))*map[int]float64{512: 123.2/111.1 - 1, 8 << 10: 111.3/58.9 - 1}[s.Prompt]
		}),
		[]string{"decode_tps 512/3 steeper_with_speculation", "decode_tps 8k/3 steeper_with_speculation", "context_cost 8k/3"},
		"; acceptance is unchanged. Plain decoding is not affected. The loss grows with context.",
	},
	{
		"steeper, and more memory", []string{"context", "4k,16k", "draft", "0"},
		changed(atSpeeds(map[int]float64{4 << 10: 20.6, 16 << 10: 16.8}), func(b *fake.Behaviour) { b.RSS = constant(399e9) }),
		changed(atSpeeds(map[int]float64{4 << 10: 13.6, 16 << 10: 6.5}), func(b *fake.Behaviour) { b.RSS = constant(470e9) }),
		[]string{"decode_tps 4k/0 steeper", "decode_tps 16k/0 steeper", "peak_rss_bytes 16k/0", "context_cost 16k/0"},
		"The loss grows with context.",
	},
	{
		"a cliff at one depth", []string{"draft", "0"}, fake.Healthy(), slowedWhen(6.4, func(s fake.State) bool { return s.Prompt > 3500 }),
		[]string{"decode_tps 8k/0 cliff", "context_cost 8k/0", "cliff 8k/0"},
		"There is a new cliff between 2k and 8k.",
	},
	{
		"a cliff in allocated context", []string{"context", "64", "draft", "0", "allocate", "128k"},
		fake.Healthy(), slowedWhen(40/8.9, func(s fake.State) bool { return s.Context > 64<<10 }),
		[]string{"decode_tps 64/0 allocated_context"},
		"The loss comes from the 128k tokens that are allocated",
	},
	{
		"slow for good after one long prompt", []string{"context", "64,8k", "draft", "0"},
		fake.Healthy(), slowedWhen(128.1/79.1, func(s fake.State) bool { return s.Longest > 4<<10 }),
		[]string{"decode_tps 64/0 after_long_prompt", "decode_tps 8k/0 after_long_prompt", "context_cost 8k/0", "after_long_prompt 8k/0"},
		"The engine stays slow after a long prompt.",
	},
	{
		"acceptance fell; step time did not", []string{"context", "512,8k"},
		changed(fake.Healthy(), func(b *fake.Behaviour) { b.Acceptance = 0.845 }), changed(fake.Healthy(), func(b *fake.Behaviour) { b.Acceptance = 0.56 }),
		[]string{"decode_tps 512/3 acceptance", "decode_tps 8k/3 acceptance", "acceptance_rate 8k/3"},
		"Step time is unchanged; acceptance fell from 7",
	},
	{
		"drafts accepted, then thrown away", []string{"context", "512,8k"},
		changed(fake.Healthy(), func(b *fake.Behaviour) { b.Acceptance = 0.857 }), changed(fake.Healthy(), func(b *fake.Behaviour) { b.Acceptance, b.Discards = 0.857, true }),
		[]string{"decode_tps 512/3 drafts_discarded", "decode_tps 8k/3 drafts_discarded"},
		"Drafts are accepted and then thrown away: 0% of them reach the output.",
	},
	{
		"part of the model fell back to the CPU", []string{"context", "512", "draft", "0"},
		changed(atSpeeds(map[int]float64{512: 33.8}), func(b *fake.Behaviour) { b.Device = constant(20 << 30) }),
		changed(atSpeeds(map[int]float64{512: 4.7}), func(b *fake.Behaviour) { b.Device = constant(15 << 30) }),
		[]string{"decode_tps 512/0 cpu_fallback"},
		"Device memory fell from 20 GiB to 15 GiB, so part of the model probably runs on the CPU.",
	},
	{
		"memory grows with each request", nil,
		changed(fake.Healthy(), func(b *fake.Behaviour) { b.RSS = constant(8 << 30) }),
		changed(fake.Healthy(), func(b *fake.Behaviour) {
			b.RSS = func(s fake.State) int64 { return 8<<30 + int64(min(1, s.Draft)*s.Requests)*8<<20 }
		}),
		[]string{"memory_growth_bytes 8k/3"},
		"draft 3: memory grows by 8.0 MiB with each request, against 0 B on the base.",
	},
}

func TestRegressionsThatPeopleMetAreCaughtAndNamed(t *testing.T) {
	for _, r := range regressionsThatPeopleMet {
		t.Run(r.name, func(t *testing.T) {
			for seed := range uint64(3) {
				c, _ := gate(t, fake.Noisy(seed), fake.Config(t, append(r.settings, "budget", "1h")...), r.base, r.head)
				if got := found(c, Regression); c.Verdict != Regression || !slices.Equal(got, r.want) {
					t.Errorf("seed %d: %s, with %q; want %q", seed, c.Verdict, got, r.want)
				}
				assertContains(t, c.Summary, r.summary)
			}
		})
	}
}

func TestTheirFixesAreImprovements(t *testing.T) {
	for _, r := range regressionsThatPeopleMet[:8] {
		c, _ := gate(t, fake.Noisy(1), fake.Config(t, append(r.settings, "budget", "1h")...), r.head, r.base)
		if c.Verdict != Pass || !strings.Contains(c.Summary, "% faster.") {
			t.Errorf("%s: %s: %s %q", r.name, c.Verdict, c.Summary, found(c, Regression))
		}
	}
}

func TestTheVerdictExplainsItselfInASentence(t *testing.T) {
	c, _ := gate(t, &fake.Machine{}, fake.Config(t), fake.Healthy(), slowedWhen(1.89, func(s fake.State) bool { return s.Draft > 0 && s.Prompt > 4096 }))
	if want := "8k, draft 3: 47% slower. Step time rose 89%; acceptance is unchanged. Plain decoding is not affected."; !strings.HasPrefix(c.Summary, want) {
		t.Errorf("got %q", c.Summary)
	}
}

func TestAnEvenLossIsNotGivenAShape(t *testing.T) {
	c, _ := gate(t, fake.Noisy(1), fake.Config(t, "draft", "0", "budget", "1h"), fake.Healthy(), slowedWhen(1.2, func(fake.State) bool { return true }))
	if got, want := found(c, Regression), []string{"decode_tps 512/0 step_time", "decode_tps 2k/0 step_time", "decode_tps 8k/0 step_time"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestASweepWarnsOfFaultsWithNoBase(t *testing.T) {
	for i, want := range map[int]string{0: "", 1: "", 2: "", 3: "There is a cliff between 2k and 8k", 5: "stays slow after a long prompt", 9: "grows by 8.0 MiB with each request"} {
		r := regressionsThatPeopleMet[i]
		config := fake.Config(t, append(r.settings, "runs", "12")...)
		if s := fake.Noisy(1).Run(t, config, nil, r.base).Summarize(); len(s.Findings.Anomalies) > 0 {
			t.Errorf("%s: the healthy build has %+v", r.name, s.Findings.Anomalies)
		}
		s := fake.Noisy(1).Run(t, config, nil, r.head).Summarize()
		if len(s.Findings.Anomalies) != min(1, len(want)) {
			t.Fatalf("%s: found %+v", r.name, s.Findings.Anomalies)
		}
		for _, a := range s.Findings.Anomalies {
			assertContains(t, strings.Join(s.Cells[a.Cell].Warnings, " "), want)
		}
	}
}
