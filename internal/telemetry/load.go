package telemetry

import (
	"context"
	"fmt"
)

// Load takes rounds until one shows every device under the limit, and then returns "". If they run
// out first it describes the last, provided that there were several: one may be a passing spike.
func Load(ctx context.Context, next func(context.Context) (Round, bool), limit float64) string {
	var highest *float64
	var rounds int
	for round, ok := next(ctx); ok; round, ok = next(ctx) {
		highest = nil
		for _, r := range round.Readings {
			highest = larger(highest, r.Utilization)
		}
		if highest == nil || *highest < limit {
			return ""
		}
		rounds++
	}
	if rounds < 2 {
		return ""
	}
	return fmt.Sprintf("other processes keep it %.0f%% busy", 100**highest)
}
