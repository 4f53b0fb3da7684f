package metal

import "regexp"

const thermalPressureKey = "com.apple.system.thermalpressurelevel"

var (
	thermalLevel  = regexp.MustCompile(`thermalpressurelevel\s+(\d+)`)
	thermalLevels = map[string]string{"0": "nominal", "1": "moderate", "2": "heavy", "3": "critical", "4": "critical"}
	// A Mac that has a high-power mode calls the setting powermode.
	powerModeLine   = regexp.MustCompile(`(?m)^\s*(?:low)?powermode\s+(\d+)`)
	powerModes      = map[string]string{"0": "automatic", "1": "low", "2": "high"}
	powerSourceLine = regexp.MustCompile(`Now drawing from '(\w+) Power'`)
	powerSources    = map[string]string{"AC": "mains", "Battery": "battery", "UPS": "UPS"}
	speedLimitLine  = regexp.MustCompile(`CPU_Speed_Limit\s*=\s*(\d\d?)\b`)
)

// capture returns the first group of the first match, or "".
func capture(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// parseThermalPressure reads the answer of notifyutil.
func parseThermalPressure(text string) string { return thermalLevels[capture(thermalLevel, text)] }

// parsePowerMode reads `pmset -g`, which gives the settings for the power source in use.
func parsePowerMode(text string) string { return powerModes[capture(powerModeLine, text)] }

// parsePowerSource reads `pmset -g batt`.
func parsePowerSource(text string) string { return powerSources[capture(powerSourceLine, text)] }

// parseSpeedLimit reads `pmset -g therm` for a limit under 100%. Only Intel Macs report one.
func parseSpeedLimit(text string) string {
	if percent := capture(speedLimitLine, text); percent != "" {
		return percent + "%"
	}
	return ""
}
