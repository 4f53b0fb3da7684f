package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/pairing"
	"github.com/decodebench/decodebench/results"
)

// mostNamed bounds a list within a note.
const mostNamed = 6

func (j *judge) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(j.notes, note) {
		j.notes = append(j.notes, note)
	}
}

// takeNotes adds what a reader should know that is no verdict.
func (j *judge) takeNotes() {
	if j.head.file.End == nil {
		j.note("The run was interrupted.")
	}
	if j.base != nil {
		j.noteMethod()
		j.noteEngines()
		j.noteUnusedAcceptances()
	}
	for _, s := range []*side{j.base, j.head} {
		if s != nil {
			j.noteWarnings(s)
		}
	}
}

func (j *judge) noteMethod() {
	if j.stored {
		j.note("The sides were measured at different times, so intervals of speed allow for a drift of %s or more; see --drift.", percent(j.leastDrift()))
	}
	if j.oneLaunch {
		j.note("A side has a single launch, and another may differ by more than the intervals say.")
	}
	if j.method() == Alternated {
		j.note("The sides were launched one after the other, not together, which takes more launches to decide.")
	}
	compared := len(slices.DeleteFunc(slices.Clone(j.pairs), func(p *pair) bool { return p.head == nil }))
	if extra := len(j.head.cells) - compared; extra > 0 {
		j.note("%d of the head's cells have no partner on the base, and are not compared.", extra)
	}
}

// noteEngines says what differs between the engines, since a comparison of a build with itself passes.
func (j *judge) noteEngines() {
	i := slices.IndexFunc(j.pairs, func(p *pair) bool { return p.head != nil && p.base.works() && p.head.works() })
	if i < 0 {
		return
	}
	first := func(s *side, c *cell) results.Engine { return s.file.Launches[c.seen[0].Launch-1].Engine }
	j.noteEnginePair(first(j.base, j.pairs[i].base), first(j.head, j.pairs[i].head))
}

func (j *judge) noteEnginePair(base, head results.Engine) {
	var settings []string
	for _, name := range changedKeys(base.Settings, head.Settings) {
		settings = append(settings, fmt.Sprintf("%s (%s to %s)", name, orNone(base.Settings[name]), orNone(head.Settings[name])))
	}
	if len(settings) > 0 && base.Name == head.Name {
		j.note("The engines' settings differ: %s.", list(settings))
	}
	switch changed := changedKeys(base.Binaries, head.Binaries); {
	case len(base.Binaries) == 0 || len(head.Binaries) == 0 || base.Name != head.Name:
	case len(changed) > 0:
		j.note("The binaries that differ are %s.", list(changed))
	case base.Spec == head.Spec:
		j.note("Both sides ran the same program and libraries, byte for byte. If they should differ, check --build and the engine's path.")
	}
}

func changedKeys(a, b map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return a[key] == b[key] })
}

func list(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// noteUnusedAcceptances warns of an entry that has done its work, and would now hide the next loss.
func (j *judge) noteUnusedAcceptances() {
	for _, a := range j.gate.Accepted {
		used := slices.ContainsFunc(j.tests, func(t *test) bool {
			return t.Accepted == a.Reason && a.Where.Picks(pairing.Settings(t.Cell))
		})
		if !used && j.shards == 1 {
			j.note("The accepted loss %q is not seen; remove it, or it will hide a later one.", a.Reason)
		}
	}
}

func (j *judge) noteWarnings(s *side) {
	warnings := func(s *side) (all []string) {
		for _, c := range s.cells {
			if c.works() {
				all = append(all, c.summary.Warnings...)
			}
		}
		return all
	}
	var shared []string
	if j.base != nil {
		ofBase := warnings(j.base)
		shared = slices.DeleteFunc(warnings(j.head), func(w string) bool { return !slices.Contains(ofBase, w) })
	}
	for _, warning := range warnings(s) {
		if j.base == nil || slices.Contains(shared, warning) {
			j.note("%s", warning)
		} else {
			j.note("On the %s: %s", s.Role, warning)
		}
	}
}
