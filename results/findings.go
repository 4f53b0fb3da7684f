package results

import (
	"cmp"
	"slices"
)

// Findings answer the questions that a sweep is run for. Each names cells by their index.
type Findings struct {
	BestDraft  []BestDraft  `json:"best_draft"`
	SpeedKept  []SpeedKept  `json:"speed_kept"`
	KVPerToken []KVPerToken `json:"kv_per_token"`
	// LargestFit has the longest measured cell of each series in which a longer one did not fit.
	LargestFit []int `json:"largest_fit_cells"`
	// Fastest has, for each engine that has a command line, its best cell at its longest context.
	Fastest []Fastest `json:"fastest"`
	// Anomalies are signs of a fault in the engine. Each is also a warning of its cell.
	Anomalies []Anomaly `json:"anomalies"`
}

// A Fastest is a cell, and how to start its engine.
type Fastest struct {
	Cell    int    `json:"cell"`
	Command string `json:"command"`
}

// The verdicts of a BestDraft.
const (
	DraftWins = "draft"     // speculation beats plain decoding
	PlainWins = "plain"     // plain decoding beats every depth tried
	Undecided = "undecided" // the intervals allow either
)

// A BestDraft compares the draft depths of cells that are otherwise the same.
type BestDraft struct {
	Verdict string `json:"verdict"`
	Plain   int    `json:"plain_cell"`
	// Fastest is the best of the draft cells, whether or not it beats Plain, and Ties are the other
	// draft cells that cannot be told from it.
	Fastest int   `json:"fastest_draft_cell"`
	Ties    []int `json:"tied_cells"`
}

// A SpeedKept is the speed at the longest context as a share of that at the shortest.
type SpeedKept struct {
	Shortest int      `json:"shortest_cell"`
	Longest  int      `json:"longest_cell"`
	Share    float64  `json:"share"`
	Low      *float64 `json:"low"`
	High     *float64 `json:"high"`
}

// A KVPerToken is what each token of context adds to the KV cache.
type KVPerToken struct {
	Cell  int     `json:"cell"` // the longest with this engine and KV type
	Bytes float64 `json:"bytes"`
}

func find(cells []*cellData) Findings {
	f := Findings{BestDraft: []BestDraft{}, SpeedKept: []SpeedKept{}, KVPerToken: []KVPerToken{}, LargestFit: largestFits(cells), Fastest: fastest(cells)}
	byContext := func(a, b int) int { return cmp.Compare(cells[a].Context, cells[b].Context) }
	for _, group := range groupBy(cells, ignoreDraft) {
		if plain, drafts := splitPlain(cells, group); plain >= 0 && len(drafts) > 0 {
			f.BestDraft = append(f.BestDraft, bestDraft(cells, plain, drafts))
		}
	}
	for _, group := range groupBy(cells, func(c *Cell) { c.Context = 0 }) {
		if curve := timed(cells, group); len(curve) > 1 {
			shortest, longest := slices.MinFunc(curve, byContext), slices.MaxFunc(curve, byContext)
			kept := cells[longest].over(cells[shortest])
			f.SpeedKept = append(f.SpeedKept, SpeedKept{shortest, longest, kept.estimate, kept.low, kept.high})
		}
	}
	for _, group := range groupBy(cells, func(c *Cell) { *c = Cell{Role: c.Role, Engine: c.Engine, KVType: c.KVType} }) {
		if sized := slices.DeleteFunc(group, func(i int) bool { return cells[i].KVBytes == nil || cells[i].Context < 1 }); len(sized) > 0 {
			longest := slices.MaxFunc(sized, byContext)
			f.KVPerToken = append(f.KVPerToken, KVPerToken{longest, float64(*cells[longest].KVBytes) / float64(cells[longest].Context)})
		}
	}
	return f
}

func bestDraft(cells []*cellData, plain int, drafts []int) BestDraft {
	bySpeed := func(a, b int) int { return cmp.Compare(*cells[a].DecodeTPS, *cells[b].DecodeTPS) }
	best := BestDraft{Verdict: Undecided, Plain: plain, Fastest: slices.MaxFunc(drafts, bySpeed), Ties: []int{}}
	mayWin := func(i int) bool { return cells[i].SpeedupHigh == nil || *cells[i].SpeedupHigh >= 1 }
	if low := cells[best.Fastest].SpeedupLow; low != nil && *low > 1 {
		best.Verdict = DraftWins
	} else if !slices.ContainsFunc(drafts, mayWin) {
		best.Verdict = PlainWins
	}
	for _, i := range drafts {
		if lead := cells[best.Fastest].over(cells[i]); i != best.Fastest && (lead.low == nil || *lead.low <= 1) {
			best.Ties = append(best.Ties, i)
		}
	}
	return best
}

func largestFits(cells []*cellData) []int {
	fits := []int{}
	for _, group := range groupBy(cells, func(c *Cell) { c.Context = 0 }) {
		limit := slices.IndexFunc(group, func(i int) bool { return cells[i].tooLarge })
		if fitting := slices.DeleteFunc(group[:max(0, limit)], func(i int) bool { return cells[i].Status != OK }); len(fitting) > 0 {
			fits = append(fits, fitting[len(fitting)-1])
		}
	}
	return fits
}

func fastest(cells []*cellData) []Fastest {
	all := []Fastest{}
	for _, group := range groupBy(cells, func(c *Cell) { *c = Cell{Role: c.Role, Engine: c.Engine, Workload: c.Workload} }) {
		if group = timed(cells, group); len(group) == 0 || cells[group[0]].planned.Imported != nil {
			continue
		}
		best := slices.MaxFunc(group, func(a, b int) int {
			return cmp.Or(cmp.Compare(cells[a].Context, cells[b].Context), cmp.Compare(*cells[a].DecodeTPS, *cells[b].DecodeTPS))
		})
		if command := cells[best].launchOf(cells[best].samples[0]).Engine.Command; command != "" {
			all = append(all, Fastest{best, command})
		}
	}
	return all
}
