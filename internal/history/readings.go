package history

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/estimate"
	"github.com/decodebench/decodebench/results"
)

// A track is what is known of one cell.
type track struct {
	cell     results.Cell
	family   string               // all that identifies it but its context and how it drafts
	readings map[string][]reading // by commit
	links    map[[2]string][]link // by the commits of base and head
}

// A reading is one run's speed, as a logarithm.
type reading struct {
	link
	acceptance  *float64
	kvAllocated *int64
}

// A link is a logarithm and its variance. Between two commits it is their paired ratio.
type link struct{ value, variance float64 }

// linkOf reads a 95% interval as that of a normal distribution, which overstates a variance that
// few launches gave, as is safe.
func linkOf(value float64, low, high *float64) link {
	l := link{value: math.Log(value)}
	if low != nil && high != nil {
		l.variance = math.Pow(math.Log(*high / *low)/(2*1.96), 2)
	}
	return l
}

// Add takes in a sweep or a comparison.
func (b *Builder) Add(f *results.File) {
	if b.commits == nil {
		b.commits, b.series, b.builds = map[string]Commit{}, map[string]*track{}, map[string]int{}
	}
	summary, unplaced := f.Summarize(), false
	for _, c := range summary.Cells {
		if c.DecodeTPS == nil {
			continue
		}
		commit, placed := commitOf(summary, c.Cell)
		if unplaced = unplaced || !placed; !placed {
			continue
		}
		if earlier, seen := b.commits[commit.ID]; !seen || commit.Time.Before(earlier.Time) {
			b.commits[commit.ID] = commit
		}
		if f.Header.Import != nil {
			b.noteImport(f.Header, commit)
		}
		c.Context = c.RequestedContext
		t := b.trackOf(f.Header, c.Cell)
		t.readings[commit.ID] = append(t.readings[commit.ID], reading{linkOf(*c.DecodeTPS, c.DecodeTPSLow, c.DecodeTPSHigh), c.AcceptanceRate, c.KVAllocatedBytes})
	}
	if unplaced {
		b.unplaced++
	}
	if compare.HasBase(f) && len(summary.Sides) == 2 && summary.Sides[0].Commit != "" && summary.Sides[1].Commit != "" && !unplaced {
		b.addLinks(f, [2]string{summary.Sides[0].Commit, summary.Sides[1].Commit})
	}
}

func (b *Builder) noteImport(h results.Header, commit Commit) {
	var build int
	if _, err := fmt.Sscanf(h.Import.Engine.Version, "b%d", &build); err == nil {
		b.builds[commit.ID] = build
	}
	caveat := fmt.Sprintf("In results imported from %s, speed is %s.", h.Import.Source, h.Import.Definition)
	if h.Stamp.Host.CPU == "" {
		caveat += " They do not name their machine, and are taken to be from one."
	}
	if !slices.Contains(b.caveats, caveat) {
		b.caveats = append(b.caveats, caveat)
	}
}

func (b *Builder) addLinks(f *results.File, commits [2]string) {
	for _, c := range compare.Within(f, configs.Gate{}).Changes {
		if c.Metric == configs.Speed && c.Low != nil {
			t := b.trackOf(f.Header, c.Cell)
			t.links[commits] = append(t.links[commits], linkOf(1+*c.Change, new(1+*c.Low), new(1+*c.High)))
		}
	}
}

var hashInVersion = regexp.MustCompile(`[-(g]([0-9a-f]{7,40})\b`)

// commitOf returns the revision that a cell was built from, or else what its engine says it is.
func commitOf(s results.Summary, c results.Cell) (_ Commit, ok bool) {
	for _, side := range s.Sides {
		if side.Role == cmp.Or(c.Role, results.Head) && side.Commit != "" {
			return Commit{side.Commit, side.Subject, side.Committed}, !side.Modified
		}
	}
	i := slices.IndexFunc(s.Engines, func(e results.Engine) bool { return e.Spec == c.Engine })
	if i < 0 {
		return Commit{}, false
	}
	e := s.Engines[i]
	if tool := s.Stamp.Tool; e.Spec == native.Name && tool.Commit != "" {
		return Commit{ID: tool.Commit, Time: s.Stamp.Started}, !tool.Modified
	}
	commit := Commit{e.Version, e.Name + " " + e.Version, s.Stamp.Started}
	if match := hashInVersion.FindStringSubmatch(e.Version); match != nil {
		commit.ID = match[1]
	}
	return commit, e.Version != ""
}

func (b *Builder) trackOf(h results.Header, c results.Cell) *track {
	config := configs.OfResult(h.Config)
	text := ""
	for _, w := range h.Stamp.Workloads {
		if w.Name == c.Workload {
			text = w.SHA256
		}
	}
	if i := h.Import; i != nil { // other settings come and go between the tool's versions
		text = fmt.Sprintf("%q", []string{i.Definition, i.Engine.Settings["tokens"], i.Engine.Settings["n_gpu_layers"], cmp.Or(i.Engine.Settings["flash_attn"], "0")})
	}
	c.Role = ""
	family := fmt.Sprintf("%q", []any{c.Engine, c.Model, h.Stamp.Model.SHA256, c.Backend, text, c.KVType, c.Threads, c.Params, fmt.Sprint(c.Temperature, config.Thinking, config.Tokens, config.Allocate)})
	key := fmt.Sprint(family, c.Context, c.Draft, c.Drafter)
	if b.series[key] == nil {
		b.series[key] = &track{c, family, map[string][]reading{}, map[[2]string][]link{}}
	}
	return b.series[key]
}

// measured returns the mean of a commit's runs.
func (t *track) measured(commit string) estimate.Mean {
	var logs []float64
	for _, r := range t.readings[commit] {
		logs = append(logs, r.value)
	}
	return estimate.Of(logs)
}
