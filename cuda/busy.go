package cuda

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/decodebench/decodebench/internal/telemetry"
	"github.com/decodebench/decodebench/internal/units"
)

const (
	// A desktop alone stays under these, on one card.
	desktopMemory      = 2 << 30
	desktopUtilization = 0.2
	// settleTime outlasts the second for which utilisation still shows an engine that has ended.
	settleTime    = 1500 * time.Millisecond
	reportTimeout = 5 * time.Second
)

// Busy says how others are using the visible cards, in a clause such as "2 other processes hold
// 3.1 GiB of its memory", or returns "" if it finds no sign of them. Every process counts as
// another, so call it while no engine of one's own is running.
func (m *Monitor) Busy(ctx context.Context) string {
	reportCtx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	full, _ := readReport(reportCtx, m.smi) // without it there is still utilisation to go by
	if clause := full.tenants(m.uuids); clause != "" {
		return clause
	}
	settling, cancel := context.WithTimeout(ctx, settleTime)
	defer cancel()
	return telemetry.Load(settling, m.next, desktopUtilization)
}

// tenants describes the compute processes on the cards. A container sees none but its own, so
// memory beyond a desktop's needs counts too.
func (r report) tenants(uuids map[string]bool) string {
	pids := map[string]bool{}
	var held, crowded int64
	for _, card := range r.Cards {
		if !uuids[card.UUID] {
			continue
		}
		if used := size(card.Used); used != nil && *used > desktopMemory {
			crowded += *used
		}
		for _, p := range card.Processes {
			if strings.Contains(p.Kind, "G") {
				continue
			}
			pids[p.PID] = true
			if used := size(p.Used); used != nil {
				held += *used
			}
		}
	}
	switch {
	case len(pids) == 1 && held > 0:
		return fmt.Sprintf("another process holds %s of its memory", units.Bytes(held))
	case len(pids) == 1:
		return "another process is using it"
	case len(pids) > 1 && held > 0:
		return fmt.Sprintf("%d other processes hold %s of its memory", len(pids), units.Bytes(held))
	case len(pids) > 1:
		return fmt.Sprintf("%d other processes are using it", len(pids))
	case crowded > 0:
		return fmt.Sprintf("other processes hold %s of its memory", units.Bytes(crowded))
	}
	return ""
}
