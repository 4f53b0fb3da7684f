package cuda

import (
	"context"
	"encoding/xml"
	"regexp"

	"github.com/decodebench/decodebench/internal/telemetry"
)

// A report is what `nvidia-smi -q -x` has and the CSV lacks: the sizes of MIG instances, and the
// kind of each process, without which every window on a Windows desktop looks like a CUDA program.
type report struct {
	Cards []cardReport `xml:"gpu"`
}

type cardReport struct {
	UUID      string `xml:"uuid"`
	Used      string `xml:"fb_memory_usage>used"`
	Instances []struct {
		Index string `xml:"index"`
		Total string `xml:"fb_memory_usage>total"`
	} `xml:"mig_devices>mig_device"`
	Processes []struct {
		PID  string `xml:"pid"`
		Kind string `xml:"type"` // C for compute, G for graphics, M for MPS, or several joined by +
		Used string `xml:"used_memory"`
	} `xml:"processes>process_info"`
}

func readReport(ctx context.Context, smi telemetry.Tool) (report, error) {
	out, err := smi.Run(ctx, "-q", "-x")
	if err != nil {
		return report{}, err
	}
	return parseReport(out)
}

// processName is cut out before parsing, as a path need not be valid XML, or even UTF-8.
var processName = regexp.MustCompile(`<process_name>.*?</process_name>`)

func parseReport(text string) (report, error) {
	var r report
	err := xml.Unmarshal([]byte(processName.ReplaceAllString(text, "")), &r)
	return r, err
}

func (r report) instanceMemory(cardUUID, index string) *int64 {
	for _, card := range r.Cards {
		for _, in := range card.Instances {
			if card.UUID == cardUUID && in.Index == index {
				return size(in.Total)
			}
		}
	}
	return nil
}
