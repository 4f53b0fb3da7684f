package cuda

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// busWidths lists models by the bits of their memory bus, which nvidia-smi does not report.
// "/12" limits an entry to the variant with 12 GiB.
var busWidths = map[int][]string{
	96: {"rtx 3050/6", "rtx 3050 laptop/6", "rtx 4050 laptop"},
	128: {
		"gtx 1050 ti", "gtx 1650", "gtx 1650 super", "rtx 3050/8", "rtx 3060/8", "rtx 4060", "rtx 4060 ti",
		"rtx 5050", "rtx 5060", "rtx 5060 ti", "rtx 3050 laptop/4", "rtx 3050 ti laptop", "rtx 4060 laptop",
		"rtx 4070 laptop", "rtx 5050 laptop", "rtx 5060 laptop", "rtx 5070 laptop", "rtx a1000",
		"rtx 2000 ada", "rtx pro 2000", "a2", "a16",
	},
	160: {"rtx 4000 ada"},
	192: {
		"gtx 1060/3", "gtx 1060/6", "gtx 1660", "gtx 1660 super", "gtx 1660 ti", "rtx 2060", "rtx 3060/12",
		"rtx 4070", "rtx 4070 super", "rtx 4070 ti", "rtx 5070", "rtx 3060 laptop", "rtx 4080 laptop",
		"rtx 5070 ti laptop", "rtx a2000", "rtx 4500 ada", "rtx pro 4000", "l4",
	},
	256: {
		"gtx 1070", "gtx 1070 ti", "gtx 1080", "rtx 2060 super", "rtx 2070", "rtx 2070 super", "rtx 2080",
		"rtx 2080 super", "rtx 3060 ti", "rtx 3070", "rtx 3070 ti", "rtx 4070 ti super", "rtx 4080",
		"rtx 4080 super", "rtx 5070 ti", "rtx 5080", "rtx 3070 laptop", "rtx 3070 ti laptop",
		"rtx 3080 laptop", "rtx 3080 ti laptop", "rtx 4090 laptop", "rtx 5080 laptop", "rtx 5090 laptop",
		"quadro rtx 4000", "quadro rtx 5000", "rtx a4000", "rtx 5000 ada", "rtx pro 4500", "p4", "t4", "t4g",
	},
	320: {"rtx 3080/10", "rtx a4500"},
	352: {"gtx 1080 ti", "rtx 2080 ti"},
	384: {
		"titan xp", "titan rtx", "rtx 3080/12", "rtx 3080 ti/12", "rtx 3090", "rtx 3090 ti", "rtx 4090",
		"rtx 4090 d", "quadro rtx 6000", "quadro rtx 8000", "rtx a5000", "rtx a5500", "rtx a6000",
		"rtx 5880 ada", "rtx 6000 ada", "rtx pro 5000", "p40", "a10", "a10g", "a40", "l20", "l40", "l40s",
	},
	512:  {"rtx 5090", "rtx 5090 d/32", "rtx pro 6000"},
	3072: {"titan v/12", "p100/12", "a30"},
	4096: {"p100/16", "v100", "v100s"},
	5120: {"a100", "a800", "h100/80", "h800/80"},
	6016: {"h100 nvl", "h200", "h200 nvl"},
	6144: {"gh200/96", "h20/96"},
	7680: {"b200"},
}

// gb10Bandwidth is as published, in GB/s: the GB10 reports no memory clock.
const gb10Bandwidth = 273

// filler matches the words of a name that do not bear on its bus.
var filler = regexp.MustCompile(
	`^(nvidia|geforce|tesla|gpu|generation|blackwell|workstation|server|edition|sff|with|max|q|design|pcie|sxm\d?|hbm\de?|\d+gb)$`)

// bandwidth returns a card's peak in GB/s, or nil for a model that is not listed. Going by the
// clock that the card reports keeps apart the variants of a model that have different memory.
func bandwidth(name string, memoryBytes *int64, clockMHz *float64) *float64 {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(name), "-", " "))
	model := strings.Join(slices.DeleteFunc(words, filler.MatchString), " ")
	if model == "gb10" {
		return new(float64(gb10Bandwidth))
	}
	if clockMHz == nil || *clockMHz <= 0 {
		return nil
	}
	variant := model
	if memoryBytes != nil {
		variant = fmt.Sprintf("%s/%.0f", model, float64(*memoryBytes)/(1<<30))
	}
	for bits, models := range busWidths {
		if slices.Contains(models, model) || slices.Contains(models, variant) {
			// For GDDR and HBM alike, the clock reported is half the rate of transfers.
			return new(math.Round(2 * *clockMHz * float64(bits) / 8 / 1000))
		}
	}
	return nil
}
