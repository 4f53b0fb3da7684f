package bench

import (
	"fmt"
	"slices"
)

// keepShard returns the sides that are this shard's. The grid is dealt out in units, so that no
// ratio spans two machines: in a comparison a unit is a pair, and in a sweep every engine and draft
// depth of one workload, backend, KV type and thread count. With more shards than units, several
// measure one unit, each on other text.
func (p *Plan) keepShard(sides []*side) []*side {
	shard := p.Config.Shard
	if p.sharers = 1; shard.Of == 0 || len(sides) == 0 {
		return sides
	}
	unitOf, units := map[*side]int{}, map[any]int{}
	for _, s := range sides {
		var key any = fmt.Sprint(s.workload.Name, "\x00", s.settings.Backend, s.settings.KVType, s.settings.Threads)
		if _, seen := units[s.partner]; seen {
			key = s.partner
		} else if p.comparing() {
			key = s
		}
		if _, seen := units[key]; !seen {
			units[key] = len(units)
		}
		unitOf[s] = units[key]
	}
	hands := min(len(units), shard.Of)
	mine := (shard.Index - 1) % hands
	p.sharers, p.seed = ceilDivide(shard.Of-mine, hands), p.seed+uint32((shard.Index-1)/hands)
	return slices.DeleteFunc(sides, func(s *side) bool { return unitOf[s]%hands != mine })
}
