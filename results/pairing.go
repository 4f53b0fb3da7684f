package results

import (
	"fmt"
	"slices"
)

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
		} else if cells[i].Draft > 0 {
			drafts = append(drafts, i)
		}
	}
	return plain, drafts
}

// pairWithPlain sets each cell's speedup.
func pairWithPlain(cells []*cellData) {
	for _, c := range cells {
		if c.Draft < 0 {
			c.unknown("the draft depth is unknown", "speedup", "speedup_low", "speedup_high")
		}
	}
	for _, group := range groupBy(cells, ignoreDraft) {
		priceDrafts(cells, group)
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

// priceDrafts goes by step time, which a cell has even where its speed means nothing.
func priceDrafts(cells []*cellData, group []int) {
	plain := slices.IndexFunc(group, func(i int) bool { return cells[i].Draft == 0 && cells[i].StepMS != nil })
	for _, i := range group {
		reason := "there is only one sample"
		switch c := cells[i]; {
		case c.Status != OK:
			continue
		case c.Draft == 0:
			reason = "nothing is drafted"
		case c.Draft < 0 || c.StepMS == nil || plain < 0:
			reason = "the step times at this draft depth and at draft 0 are not both known"
		default:
			c.priceDrafts(cells[group[plain]])
		}
		if cells[i].StepCostLow == nil {
			cells[i].unknown(reason, "step_cost_low", "step_cost_high")
		}
		if cells[i].StepCost == nil {
			cells[i].unknown(reason, "step_cost", "break_even_acceptance")
		}
	}
}

func (c *cellData) pairWith(plain *cellData) {
	ratio := c.over(plain)
	c.Speedup, c.SpeedupLow, c.SpeedupHigh = &ratio.estimate, ratio.low, ratio.high
	if ratio.low == nil {
		c.unknown("there is only one sample", "speedup_low", "speedup_high")
	}
	if c.Role != "" { // a comparison has the two sides take turns instead
		return
	}
	groups := map[int]bool{}
	for _, s := range plain.samples {
		groups[plain.launchOf(s).Group] = true
	}
	if !slices.ContainsFunc(c.samples, func(s *Sample) bool { return groups[c.launchOf(s).Group] }) {
		c.warn("This launch and the plain one ran one after another, not in turns, so drift in the machine's speed is part of the speedup; free some memory, or raise --budget.")
	}
}
