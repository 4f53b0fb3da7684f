package cuda

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// visible applies CUDA_VISIBLE_DEVICES, which nvidia-smi ignores. As in CUDA, the devices come in
// the order listed, the list ends at the first entry that names none, and a repeat hides them all.
func visible(gpus []gpu) []gpu {
	list, set := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if !set {
		return gpus
	}
	// CUDA counts the fastest card first, and nvidia-smi cannot say which that is.
	sameOrder := os.Getenv("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
		!slices.ContainsFunc(gpus, func(g gpu) bool { return g.cardName() != gpus[0].cardName() })

	type mention struct {
		card    int
		migUUID string
		byIndex bool // CUDA lets a card be named once in each way
	}
	var chosen []gpu
	seen := map[mention]bool{}
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		named := lookUp(gpus, entry)
		if len(named) == 0 {
			break
		}
		_, byIndex := indexIn(entry)
		if byIndex && !sameOrder {
			for _, g := range gpus {
				g.Details["visibility"] = "unknown, as CUDA may number unlike cards in another order; set CUDA_DEVICE_ORDER=PCI_BUS_ID"
			}
			return gpus
		}
		for _, g := range named {
			m := mention{g.Index, g.migUUID, byIndex}
			if seen[m] {
				return nil
			}
			seen[m] = true
			if !slices.ContainsFunc(chosen, func(c gpu) bool { return c.Index == g.Index && c.migUUID == g.migUUID }) {
				chosen = append(chosen, g)
			}
		}
	}
	return chosen
}

// lookUp returns the devices of the one card that an index, or the start of a UUID, names.
func lookUp(gpus []gpu, entry string) []gpu {
	var named []gpu
	index, byIndex := indexIn(entry)
	for _, g := range gpus {
		if byIndex && index == g.Index || abbreviates(entry, "GPU-", g.uuid) || abbreviates(entry, "MIG-", g.migUUID) {
			named = append(named, g)
		}
	}
	if slices.ContainsFunc(named, func(g gpu) bool { return g.Index != named[0].Index }) {
		return nil
	}
	return named
}

var leadingIndex = regexp.MustCompile(`^\+?\d+`)

// indexIn reads an index as CUDA does, which ignores whatever follows the digits.
func indexIn(entry string) (index int, ok bool) {
	index, err := strconv.Atoi(leadingIndex.FindString(entry))
	return index, err == nil
}

// uuidLength counts the prefix. CUDA reads no further.
const uuidLength = len("GPU-00000000-0000-0000-0000-000000000000")

// abbreviates reports whether entry is the start of uuid. Case matters only in the prefix.
func abbreviates(entry, prefix, uuid string) bool {
	if len(uuid) == uuidLength {
		entry = entry[:min(len(entry), uuidLength)]
	}
	return entry != prefix && strings.HasPrefix(entry, prefix) && strings.HasPrefix(strings.ToLower(uuid), strings.ToLower(entry))
}
