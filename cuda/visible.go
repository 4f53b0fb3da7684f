package cuda

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// visible applies CUDA_VISIBLE_DEVICES, which nvidia-smi ignores. As in CUDA, the devices come in
// the order listed, and the list ends at the first entry that names none.
func visible(gpus []gpu) []gpu {
	list, set := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if !set {
		return gpus
	}
	// CUDA counts the fastest card first, and nvidia-smi cannot say which that is.
	sameOrder := os.Getenv("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
		!slices.ContainsFunc(gpus, func(g gpu) bool { return g.cardName() != gpus[0].cardName() })

	var chosen []gpu
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		named := lookUp(gpus, entry)
		if len(named) == 0 {
			break
		}
		if _, err := strconv.Atoi(entry); err == nil && !sameOrder {
			for _, g := range gpus {
				g.Details["visibility"] = "unknown, as CUDA may number unlike cards in another order; set CUDA_DEVICE_ORDER=PCI_BUS_ID"
			}
			return gpus
		}
		for _, g := range named {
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
	for _, g := range gpus {
		if entry == strconv.Itoa(g.Index) ||
			strings.HasPrefix(entry, "GPU-") && strings.HasPrefix(g.uuid, entry) ||
			strings.HasPrefix(entry, "MIG-") && strings.HasPrefix(g.migUUID, entry) {
			named = append(named, g)
		}
	}
	if slices.ContainsFunc(named, func(g gpu) bool { return g.Index != named[0].Index }) {
		return nil
	}
	return named
}
