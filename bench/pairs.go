package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/binaries"
	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

// comparing reports whether the plan has a base to compare with.
func (p *Plan) comparing() bool {
	return slices.ContainsFunc(p.Engines, func(e Engine) bool { return e.Role == results.Base })
}

// pairUp gives sides their partners, and returns them with each head after its base.
func (p *Plan) pairUp(sides []*side) (ordered []*side) {
	var bases, heads []*side
	var baseCells, headCells []results.Cell
	for _, s := range sides {
		if cell := p.cellOf(s, 0, 0).Cell; s.engine.Role == results.Base {
			bases, baseCells = append(bases, s), append(baseCells, cell)
		} else {
			heads, headCells = append(heads, s), append(headCells, cell)
		}
	}
	for i, partner := range pairing.Match(baseCells, headCells) {
		if ordered = append(ordered, bases[i]); partner >= 0 {
			bases[i].partner, heads[partner].partner = heads[partner], bases[i]
			ordered = append(ordered, heads[partner])
		}
	}
	return append(ordered, slices.DeleteFunc(heads, func(s *side) bool { return s.partner != nil })...)
}

// probesOf returns each pair again with its shortest context alone, and no more allocated than that
// needs. A loss that is gone there comes from the size of the allocation.
func (p *Plan) probesOf(sides []*side) (probes []*side) {
	worthProbing := func(s *side) bool {
		return s.engine.fixedContext() == 0 && p.allocation(s, s.contexts[len(s.contexts)-1]) >= 2*(s.contexts[0]+p.headroom())
	}
	for _, s := range sides {
		if s.engine.Role == results.Base && s.partner != nil && worthProbing(s) && worthProbing(s.partner) {
			base, head := *s, *s.partner
			base.probe, base.contexts, base.partner = true, s.contexts[:1], &head
			head.probe, head.contexts, head.partner = true, s.contexts[:1], &base
			probes = append(probes, &base, &head)
		}
	}
	return probes
}

// pairGroups has only partners alive together. With a third in the turns, one of the two would
// more often follow itself, and find its data still in the caches.
func (p *Plan) pairGroups(sides []*side) (groups [][]*side) {
	for len(sides) > 0 {
		size := 1
		if len(sides) > 1 && sides[0].partner == sides[1] && !p.Config.Gate.Alternate && p.fitTogether(sides[:2]) {
			size = 2
		}
		groups, sides = append(groups, slices.Clone(sides[:size])), sides[size:]
	}
	return groups
}

// identify records the code that a comparison's side runs, at its first launch.
func (l *launch) identify(record *results.Launch) {
	linked, ok := l.engine.(engine.Linked)
	if !ok || l.side.engine.Role == "" || l.identified[l.side] {
		return
	}
	loaded := linked.LoadedFiles()
	l.identified[l.side], record.Engine.Binaries = true, l.hashes.Of(loaded)
	if folder := l.side.engine.Folder; folder != "" {
		if names := binaries.Shadowed(loaded, folder); len(names) > 0 {
			record.Warnings = append(record.Warnings, fmt.Sprintf(
				"The %s loaded %s from outside its own build, so its changes there are not measured; check LD_LIBRARY_PATH and the build's RPATH.",
				l.side.engine.Role, strings.Join(names, ", ")))
		}
	}
}
