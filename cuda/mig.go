package cuda

import (
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// memorySlices is how many equal parts of a card's memory, and of its bandwidth, MIG deals out.
const memorySlices = 8

var (
	cardLine     = regexp.MustCompile(`^GPU (\d+):`)
	instanceLine = regexp.MustCompile(`^\s+MIG (\S+)\s+Device\s+(\d+): \(UUID: ([^)]+)\)`)
	profileSize  = regexp.MustCompile(`(\d+)gb`)
)

// An instance is a part of a card, as `nvidia-smi -L` lists it.
type instance struct{ profile, index, uuid string }

// parseListing returns the instances of each card, by the card's index.
func parseListing(text string) map[int][]instance {
	instances := map[int][]instance{}
	var card int
	for line := range strings.Lines(text) {
		if match := cardLine.FindStringSubmatch(line); match != nil {
			card, _ = strconv.Atoi(match[1])
		} else if match := instanceLine.FindStringSubmatch(line); match != nil {
			instances[card] = append(instances[card], instance{profile: match[1], index: match[2], uuid: match[3]})
		}
	}
	return instances
}

// expandMIG replaces each card that has instances with them.
func expandMIG(cards []gpu, listing string, full report) []gpu {
	instances := parseListing(listing)
	var gpus []gpu
	for _, card := range cards {
		if len(instances[card.Index]) == 0 {
			gpus = append(gpus, card)
		}
		for _, in := range instances[card.Index] {
			g := card
			g.Name, g.migUUID = card.Name+" MIG "+in.profile, in.uuid
			g.MemoryBytes, g.BandwidthGBps = full.instanceMemory(card.uuid, in.index), in.bandwidth(card)
			g.Details = maps.Clone(card.Details)
			g.Details["mig"] = "device " + in.index
			gpus = append(gpus, g)
		}
	}
	return gpus
}

// bandwidth is the instance's share of the card's, going by the nominal size in its profile.
func (in instance) bandwidth(card gpu) *float64 {
	match := profileSize.FindStringSubmatch(in.profile)
	if match == nil || card.BandwidthGBps == nil || card.MemoryBytes == nil || *card.MemoryBytes == 0 {
		return nil
	}
	gibibytes, _ := strconv.ParseFloat(match[1], 64)
	slices := math.Round(memorySlices * gibibytes * (1 << 30) / float64(*card.MemoryBytes))
	return new(math.Round(*card.BandwidthGBps * slices / memorySlices))
}

// cardName is the name of the card that the device is, or is part of.
func (g gpu) cardName() string {
	name, _, _ := strings.Cut(g.Name, " MIG ")
	return name
}
