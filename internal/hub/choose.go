package hub

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A variant is one model of a repository: a GGUF file, or the parts of a split one.
type variant struct {
	label string // empty if its name has none
	parts []file // those present, in order
	count int    // how many parts it should have
}

func (v variant) complete() bool { return len(v.parts) == v.count }

type variants []variant

var ggufName = regexp.MustCompile(`^(.+?)(?:-(\d{5})-of-(\d{5}))?\.(?i:gguf)$`)

// group finds the models among the files of one revision.
func group(files []file) (all variants) {
	files = slices.SortedFunc(slices.Values(files), func(a, b file) int { return strings.Compare(a.name, b.name) })
	index := map[[2]string]int{}
	for _, f := range slices.CompactFunc(files, func(a, b file) bool { return a.name == b.name }) {
		m := ggufName.FindStringSubmatch(f.name)
		if m == nil || !isModel(m[1]) {
			continue
		}
		stem, part, of := m[1], m[2], m[3]
		if part == "00000" || part > of {
			continue
		}
		key := [2]string{stem, of}
		if _, seen := index[key]; !seen {
			count, _ := strconv.Atoi(of)
			index[key] = len(all)
			all = append(all, variant{label: label(stem), count: max(count, 1)})
		}
		v := &all[index[key]]
		v.parts = append(v.parts, f)
	}
	return all
}

// choose returns the one variant that quant names, or the default if quant is empty.
func (all variants) choose(quant string) (variant, error) {
	found := all.match(quant)
	switch {
	case len(all) == 0:
		return variant{}, errors.New("the repository has no GGUF model; name one that has, such as a conversion whose name ends in -GGUF")
	case len(found) == 0 && quant == "":
		return variant{}, fmt.Errorf("the repository has several models and no Q8_0 or Q4_K_M; add :QUANT, one of %s", all.names(all))
	case len(found) == 0:
		return variant{}, fmt.Errorf("the repository has no model %q; choose one of %s", quant, all.names(all))
	case len(found) > 1:
		return variant{}, fmt.Errorf("%d models match; for QUANT give one of %s", len(found), all.names(found))
	}
	v := found[0]
	if !v.complete() {
		return variant{}, fmt.Errorf("the repository has only %d of the %d parts of %s; choose another QUANT, or wait for the upload to finish",
			len(v.parts), v.count, all.name(v))
	}
	return v, nil
}

// match returns the variants that fit quant in the most exact way that any does.
func (all variants) match(quant string) variants {
	if quant == "" {
		if len(all) == 1 {
			return all
		}
		if found := all.match("Q8_0"); len(found) > 0 {
			return found
		}
		return all.match("Q4_K_M")
	}
	for _, fits := range []func(variant, file) bool{
		func(_ variant, f file) bool { return f.name == quant },
		func(_ variant, f file) bool { return path.Base(f.name) == quant },
		func(v variant, _ file) bool { return strings.EqualFold(v.label, quant) },
		func(v variant, _ file) bool { return strings.EqualFold(v.label, dynamicPrefix+quant) },
	} {
		var found variants
		for _, v := range all {
			if slices.ContainsFunc(v.parts, func(f file) bool { return fits(v, f) }) {
				found = append(found, v)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// name returns a QUANT that chooses v: its label, or failing that its file name.
func (all variants) name(v variant) string {
	if v.label != "" && len(all.match(v.label)) == 1 {
		return v.label
	}
	return v.parts[0].name
}

func (all variants) names(some variants) string {
	var names []string
	for _, v := range some {
		names = append(names, all.name(v))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
