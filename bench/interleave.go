package bench

import (
	"context"
	"slices"
)

const (
	// memoryShare is how much of the available memory a group may plan to use. Estimates are not
	// exact, and a machine that is short of memory evicts the models' pages.
	memoryShare = 0.8
	// deviceShare is the same for a GPU, where each process also has buffers that no header tells of.
	deviceShare = 0.5
	// mostLaunches bounds the processes that are alive at once.
	mostLaunches = 32
)

// groups splits sides into runs of neighbours that fit in memory together. A side's draft depths
// are kept in one group where they fit in one, since they are the pairs that speedup compares.
func (p *Plan) groups(sides []*side) (groups [][]*side) {
	if p.comparing() {
		return p.pairGroups(sides)
	}
	for len(sides) > 0 {
		next := sides[:1]
		if family := leadingFamily(sides); p.fitTogether(family) {
			next = family
		}
		if last := len(groups) - 1; last >= 0 && p.fitTogether(slices.Concat(groups[last], next)) {
			groups[last] = slices.Concat(groups[last], next)
		} else {
			groups = append(groups, next)
		}
		sides = sides[len(next):]
	}
	return groups
}

func (p *Plan) fitTogether(group []*side) bool {
	onDevice := map[string]int64{}
	for i, s := range group {
		sameServer := func(other *side) bool { return other.engine.Name == s.engine.Name && s.engine.Exclusive }
		if s.onDevice() {
			onDevice[s.settings.Backend] += s.memory
		}
		// Suspending frees no GPU memory, so GPU sides share only a device that is known to hold them.
		crowded := onDevice[s.settings.Backend] > s.memory &&
			(s.engine.Exclusive || float64(onDevice[s.settings.Backend]) > deviceShare*float64(p.Devices[s.settings.Backend].Memory))
		if s.alone && len(group) > 1 || crowded || slices.ContainsFunc(group[:i], sameServer) {
			return false
		}
	}
	return len(group) <= mostLaunches && float64(memoryOf(group)) <= memoryShare*float64(p.Memory)
}

func (s *side) onDevice() bool { return s.settings.Backend != "cpu" && !s.engine.Attached }

// leadingFamily returns the first side and those after it that differ only in how they draft.
func leadingFamily(sides []*side) []*side {
	a := sides[0]
	end := slices.IndexFunc(sides, func(b *side) bool {
		return a.engine != b.engine || a.workload != b.workload || a.settings.Backend != b.settings.Backend ||
			a.settings.KVType != b.settings.KVType || a.settings.Threads != b.settings.Threads
	})
	if end < 0 {
		return sides
	}
	return sides[:end]
}

func memoryOf(sides []*side) (bytes int64) {
	for _, s := range sides {
		bytes += s.memory
	}
	return bytes
}

// A block is one pass over the sides of a group, in which each makes the same request.
type block struct {
	rung     int // which of the sweep's contexts
	number   int // of the sample
	prime    bool
	down     bool
	reversed bool // whether the last side goes first
}

// schedule returns a launch's blocks. It goes up through the contexts and back down, so that a
// steady drift falls on all of them alike. Successive blocks run the sides in opposite orders,
// which makes ABBA for any two.
//
// A prime prefills the document. On the way down an engine has a checkpoint instead, unless
// primeDown says that it may not.
func schedule(rungs, samples int, reversed, primeDown bool) (blocks []block) {
	visit := func(rung, from, to int, down bool) {
		if from < to && (!down || primeDown) {
			blocks = append(blocks, block{rung: rung, number: from, prime: true, down: down, reversed: reversed})
		}
		for number := from; number < to; number++ {
			blocks = append(blocks, block{rung: rung, number: number, down: down, reversed: reversed != (number%2 == 1)})
		}
	}
	turn := ceilDivide(samples, 2)
	for rung := range rungs {
		visit(rung, 0, turn, false)
	}
	for rung := rungs - 1; rung >= 0; rung-- {
		visit(rung, turn, samples, true)
	}
	return blocks
}

// A group is the launches that are alive together.
type group struct {
	id, size int
	busy     map[string]string // by backend: who else was using the device beforehand
	last     *launch           // that made a request
}

// runGroup launches each side once, and has them take turns with the idle ones suspended.
func (r *run) runGroup(ctx context.Context, sides []*side) error {
	reversed := r.round%2 == 0
	if reversed && r.comparing() { // neither side is always the one that was loaded first
		slices.Reverse(sides)
		reversed = false
	}
	began := r.Clock()
	var launches []*launch
	defer func() {
		for _, l := range launches {
			l.close()
		}
	}()
	g, primesDown := &group{id: len(r.log.File.Launches) + 1, size: len(sides), busy: r.busyDevices(ctx, sides)}, false
	for _, s := range sides {
		l := r.newLaunch(s, g)
		launches = append(launches, l)
		if err := l.start(ctx); err != nil {
			return err
		}
		primesDown = primesDown || l.primesDown
	}
	shareOutDevices(launches)
	pace := pacer{visits: 2 * max(1, len(slices.DeleteFunc(slices.Clone(sides[0].cells), func(cell int) bool { return !r.isOpen(cell) }))), overhead: r.Clock().Sub(began)}
	for index, b := range schedule(len(r.Config.Contexts), r.samplesPerLaunch(), reversed, primesDown) {
		if r.paced && !pace.wants(b) {
			continue
		}
		began = r.Clock()
		for order := range launches {
			l := launches[order]
			if b.reversed {
				l = launches[len(launches)-1-order]
			}
			if err := l.takeTurn(ctx, b, index, order); err != nil {
				return err
			}
		}
		pace.ran(b, r.Clock().Sub(began))
	}
	return nil
}
