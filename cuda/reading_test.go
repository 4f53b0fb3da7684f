package cuda

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestEverySpellingOfUnknown(t *testing.T) {
	for _, unknown := range []string{
		"", "N/A", "[N/A]", "[Not Supported]", "[Insufficient Permissions]", "[GPU is lost]", "ERR!",
		"[Requested functionality has been deprecated]",
	} {
		rows := parseTable(strings.Join(sampleFields, ", ") + "\r\n3" + strings.Repeat(", "+unknown, len(sampleFields)-1) + "\r\n")
		if got := asJSON(rows); got != `[{"index":"3"}]` {
			t.Fatalf("%q: got %s", unknown, got)
		}
		r := rows[0].reading()
		if r.MemoryBytes != nil || r.Utilization != nil || r.ClockMHz != nil || r.TemperatureC != nil || r.PowerW != nil || r.Working {
			t.Errorf("%q: got %s", unknown, asJSON(r))
		}
	}
}

func TestThrottling(t *testing.T) {
	for values, want := range map[string]string{
		"97 %, 0x0000000000000004":  "power cap",
		"0 %, 0x0000000000000004":   "",
		"[N/A], 0x0000000000000004": "power cap",
		"[N/A], 0x0000000000000005": "",
		"97 %, 0x0000000000000024":  "power cap, thermal slowdown",
		"97 %, 0x0000000000000048":  "thermal slowdown",
		"97 %, 0x0000000000000088":  "power brake",
		"97 %, 0x0000000000000008":  "hardware slowdown",
		"97 %, 0x0000000000000112":  "",
	} {
		for _, field := range []string{reasonsField, oldReasonsField} {
			r := parseTable("index, utilization.gpu [%], " + field + "\n0, " + values)[0].reading()
			if got := strings.Join(r.Throttled, ", "); got != want {
				t.Errorf("%s as %s: got %q, want %q", values, field, got, want)
			}
		}
	}
}

func TestInstantPowerIsPreferred(t *testing.T) {
	rows := parseTable("index, power.draw [W], power.draw.instant [W]\n0, 80.50 W, 310.25 W\n1, 80.50 W, [N/A]")
	if r := rows[0].reading(); *r.PowerW != 310.25 || r.PowerSpan >= interval {
		t.Errorf("with both: %s", asJSON(r))
	}
	if r := rows[1].reading(); *r.PowerW != 80.5 || r.PowerSpan != time.Second {
		t.Errorf("with the mean alone: %s", asJSON(r))
	}
}

func TestCollectorKeepsWholeRoundsOfItsCards(t *testing.T) {
	c := collector{cards: map[int]bool{0: true, 2: true}}
	var got []string
	for _, line := range []string{
		"WARNING: before the header", "index, temperature.gpu",
		"0, 10", "1, 11", "2, 12",
		"0, 20", "Unable to read, sorry", // card 2 is missing
		"0, 30", "index, temperature.gpu", "", "2, 32",
		"2, 42", // card 0 is missing
		"0, 50", "2, 52",
	} {
		if round := c.read(line); round != nil {
			got = append(got, fmt.Sprint(*round[0].TemperatureC, *round[1].TemperatureC))
		}
	}
	if want := "10 12|30 32|50 52"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
