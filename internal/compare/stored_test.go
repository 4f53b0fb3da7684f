package compare

import (
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/internal/host"

	"github.com/decodebench/decodebench/configs"
	fake "github.com/decodebench/decodebench/internal/fakeengine"
	"github.com/decodebench/decodebench/results"
)

func sweepOn(t *testing.T, virtualization string, seed uint64, build fake.Behaviour, settings ...string) *results.File {
	m := &fake.Machine{Seed: seed, SampleNoise: 0.01, LaunchNoise: 0.003, Host: results.Host{Virtualization: virtualization}}
	return m.Run(t, fake.Config(t, append([]string{"context", "512,8k", "runs", "24"}, settings...)...), nil, build)
}

func TestStoredResultsAllowForDrift(t *testing.T) {
	evenly := func(factor float64) fake.Behaviour { return slowedWhen(factor, func(fake.State) bool { return true }) }
	for _, c := range []struct {
		name, virtualization, drift string
		head                        fake.Behaviour
		want                        Verdict
		regressions                 []string
	}{
		{"the same build", host.NotVirtual, "auto", fake.Healthy(), Pass, nil},
		{"a busier hour", "kvm", "auto", evenly(1.25), Inconclusive, nil},
		{"a machine known to be steady", "kvm", "1%", evenly(1.25), Regression, []string{"decode_tps 512/3 step_time", "decode_tps 8k/3 step_time"}},
		{"a steeper curve", "kvm", "auto", slowedWhen(1.25, at8k), Regression, []string{"speed_kept 8k/3"}},
		{"fewer accepted", "kvm", "auto", changed(fake.Healthy(), func(b *fake.Behaviour) { b.Acceptance = 0.68 }), Regression,
			[]string{"tokens_per_step 512/3", "tokens_per_step 8k/3", "acceptance_rate 8k/3"}},
		{"more KV", "kvm", "auto", changed(fake.Healthy(), func(b *fake.Behaviour) { b.KVPerToken = 2000 }), Regression, []string{"kv_allocated_bytes 8k/3"}},
	} {
		base, head := sweepOn(t, c.virtualization, 1, fake.Healthy(), "draft", "3"), sweepOn(t, c.virtualization, 2, c.head, "draft", "3")
		if got := Between(base, head, fake.Config(t, "drift", c.drift).Gate, false); got.Verdict != c.want || got.Method != Stored || !slices.Equal(found(got, Regression), c.regressions) {
			t.Errorf("%s: %s, %q: %s", c.name, got.Verdict, found(got, Regression), got.Summary)
		}
	}
}

func TestAStoredResultPassesAgainstItsCopy(t *testing.T) {
	if c := Between(sweepOn(t, "kvm", 1, fake.Healthy()), sweepOn(t, "kvm", 1, fake.Healthy()), configs.Gate{}, false); c.Verdict != Pass {
		t.Errorf("%s: %s", c.Verdict, c.Summary)
	}
}

func TestACellThatIsMissingOnTheHeadIsARegression(t *testing.T) {
	whole, part := sweepOn(t, host.NotVirtual, 1, fake.Healthy()), sweepOn(t, host.NotVirtual, 2, fake.Healthy(), "context", "512")
	if got := found(Between(whole, part, configs.Gate{}, false), Regression); !slices.Equal(got, []string{"status 8k/0 missing", "status 8k/3 missing"}) {
		t.Errorf("got %q", got)
	}
	if c := Between(whole, part, configs.Gate{}, true); c.Verdict != Pass {
		t.Errorf("with the grid narrowed on purpose: %s", c.Summary)
	}
	c := Between(part, whole, configs.Gate{}, false)
	if assertContains(t, strings.Join(c.Notes, " "), "2 of the head's cells have no partner", "memory is not compared"); c.Verdict != Pass {
		t.Errorf("%s: %s", c.Verdict, c.Summary)
	}
}

func TestSingleLaunchesShowOnlyALargeLoss(t *testing.T) {
	once := func(seed uint64, build fake.Behaviour) *results.File {
		return sweepOn(t, host.NotVirtual, seed, build, "draft", "0", "runs", "auto", "budget", "12s")
	}
	for factor, want := range map[float64]Verdict{1.1: Inconclusive, 1.3: Regression} {
		c := Between(once(1, fake.Healthy()), once(2, slowedWhen(factor, at8k)), configs.Gate{}, false)
		if assertContains(t, strings.Join(c.Notes, " "), "single launch"); c.Verdict != want {
			t.Errorf("%v: %s: %s", factor, c.Verdict, c.Summary)
		}
	}
}

func TestDifferencesAreNamed(t *testing.T) {
	header := func(cpu, gpu, model, text, config string, memory int64) results.Header {
		return results.Header{Config: []byte(config), Stamp: results.Stamp{
			Host:  results.Host{CPU: cpu, MemoryBytes: memory, Devices: []results.Device{{Name: gpu}}},
			Model: results.Model{Name: "m" + cpu, SHA256: model}, Workloads: []results.Workload{{Name: "code", SHA256: text}},
		}}
	}
	a := header("A", "G", "aa", "cc", `{"temperature":0.7}`, 1000)
	if got := Differences(a, header("A", "G", "aa", "cc", `{"temperature":0.7,"seed":9}`, 990)); len(got) > 0 {
		t.Errorf("alike, but %q", got)
	}
	want := []string{"cpu (A, against B)", "devices (G, against H)", "memory_bytes (1000 B, against 500 B)", "model (mA aa, against mB bb)", "workload (code cc, against code dd)", "temperature (0.7, against 0)"}
	if got := Differences(a, header("B", "H", "bb", "dd", `{"temperature":0}`, 500)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
