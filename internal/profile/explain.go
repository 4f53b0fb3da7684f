package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/gate"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

// Explain profiles one cell of a comparison on both sides, and returns what differs. The session is
// the one that judged them, and cell is the head's. It takes about as long as a default profile, or as
// the comparison's budget or runs if that is less.
func Explain(ctx context.Context, session gate.Session, base, head gate.Side, cell results.Cell) (Difference, error) {
	config := &session.Config
	aim := min(autoBudget, cmp.Or(config.Budget, autoBudget))
	config.Contexts, config.Allocate = []int{cell.Context}, cell.AllocatedContext
	config.Budget, config.Out, config.Shard = 0, "", configs.Shard{}
	report, err := run(ctx, session, []gate.Side{base, head}, aim, func(planned []results.PlannedCell) []int { return pairOf(planned, cell) })
	if err != nil {
		return Difference{}, err
	}
	for _, c := range report.Cells {
		if c.Status != results.OK {
			return Difference{}, fmt.Errorf("the %s was not profiled. %s", c.Role, c.Warnings[len(c.Warnings)-1])
		}
	}
	return report.Differences[0], nil
}

// pairOf returns the head's cell that has wanted's settings, after its partner in the base.
func pairOf(planned []results.PlannedCell, wanted results.Cell) []int {
	grid := gridOf(planned)
	var cells []results.Cell
	for _, i := range grid {
		cells = append(cells, planned[i].Cell)
	}
	for _, pair := range sidePairs(cells) {
		if maps.Equal(pairing.Settings(cells[pair[1]]), pairing.Settings(wanted)) {
			return []int{grid[pair[0]], grid[pair[1]]}
		}
	}
	return nil
}

// sidePairs returns the index of each base cell that has a partner, and the partner's.
func sidePairs(cells []results.Cell) (pairs [][2]int) {
	indices, byRole := map[string][]int{}, map[string][]results.Cell{}
	for i, c := range cells {
		indices[c.Role], byRole[c.Role] = append(indices[c.Role], i), append(byRole[c.Role], c)
	}
	for base, head := range pairing.Match(byRole[results.Base], byRole[results.Head]) {
		if head >= 0 {
			pairs = append(pairs, [2]int{indices[results.Base][base], indices[results.Head][head]})
		}
	}
	return pairs
}
