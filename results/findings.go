package results

import (
	"cmp"
	"fmt"
	"slices"
)

// Findings answer the questions that a sweep is run for. Each names cells by their index.
type Findings struct {
	BestDraft  []BestDraft  `json:"best_draft"`
	SpeedKept  []SpeedKept  `json:"speed_kept"`
	KVPerToken []KVPerToken `json:"kv_per_token"`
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

// groupBy returns the indices of the cells that are the same once ignore has cleared some fields.
func groupBy(cells []*cellData, ignore func(*Cell)) (groups [][]int) {
	position := map[string]int{}
	for i, c := range cells {
		cell := c.Cell
		cell.AllocatedContext = 0
		ignore(&cell)
		key := fmt.Sprintf("%#v", cell)
		if _, ok := position[key]; !ok {
			position[key], groups = len(groups), append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], i)
	}
	return groups
}

func ignoreDraft(c *Cell) { c.Draft, c.Drafter = 0, "" }

// timed keeps the members of a group that have a speed.
func timed(cells []*cellData, group []int) []int {
	return slices.DeleteFunc(group, func(i int) bool { return cells[i].DecodeTPS == nil })
}

// splitPlain returns a group's plain cell, or −1, and the others.
func splitPlain(cells []*cellData, group []int) (plain int, drafts []int) {
	plain = -1
	for _, i := range timed(cells, group) {
		if cells[i].Draft == 0 {
			plain = i
		} else {
			drafts = append(drafts, i)
		}
	}
	return plain, drafts
}

// pairWithPlain sets each cell's speedup.
func pairWithPlain(cells []*cellData) {
	for _, group := range groupBy(cells, ignoreDraft) {
		plain, drafts := splitPlain(cells, group)
		if plain >= 0 {
			cells[plain].Speedup, cells[plain].SpeedupLow, cells[plain].SpeedupHigh = new(1.0), new(1.0), new(1.0)
		}
		for _, i := range drafts {
			if plain < 0 {
				cells[i].unknown("the same cell was not measured at draft 0", "speedup", "speedup_low", "speedup_high")
			} else {
				cells[i].pairWith(cells[plain])
			}
		}
	}
}

func (c *cellData) pairWith(plain *cellData) {
	ratio := c.over(plain)
	c.Speedup, c.SpeedupLow, c.SpeedupHigh = &ratio.estimate, ratio.low, ratio.high
	if ratio.low == nil {
		c.unknown("there is only one sample", "speedup_low", "speedup_high")
	}
	groups := map[int]bool{}
	for _, s := range plain.samples {
		groups[plain.launchOf(s).Group] = true
	}
	if !slices.ContainsFunc(c.samples, func(s *Sample) bool { return groups[c.launchOf(s).Group] }) {
		c.warn("This launch and the plain one ran one after another, not in turns, so drift in the machine's speed is part of the speedup; free some memory, or raise --budget.")
	}
}

func find(cells []*cellData) Findings {
	f := Findings{BestDraft: []BestDraft{}, SpeedKept: []SpeedKept{}, KVPerToken: []KVPerToken{}}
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
	for _, group := range groupBy(cells, func(c *Cell) { *c = Cell{Engine: c.Engine, KVType: c.KVType} }) {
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
