package results

import "strings"

// measureEnergy works out tokens per joule over the samples whose power is known, and warns of throttling.
func (c *cellData) measureEnergy() {
	var tokens, joules, seconds float64
	for _, s := range c.samples {
		if decoding, power := s.decoding(), s.Telemetry.PowerW; power != nil {
			tokens, joules, seconds = tokens+float64(decoding.tokens), joules+*power*decoding.time.Seconds(), seconds+decoding.time.Seconds()
		}
		if len(s.Telemetry.Throttled) > 0 {
			c.warn("The hardware was held back while it decoded (%s), so it may be faster otherwise; see decodebench doctor.", strings.Join(s.Telemetry.Throttled, ", "))
		}
	}
	if joules > 0 {
		c.TokensPerJoule, c.PowerW = new(tokens/joules), new(joules/seconds)
	} else {
		c.unknown("power could not be read, or the samples were too short for it", "tokens_per_joule", "power_w")
	}
}
