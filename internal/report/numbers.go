package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/decodebench/decodebench/internal/units"
)

// unknown stands for a null figure in a table.
const unknown = "-"

// figure writes a number to three significant digits, or more before the point.
func figure(v float64) string {
	decimals := 0
	if v > 0 {
		decimals = min(4, max(0, 2-int(math.Floor(math.Log10(v)))))
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

func percent(v float64) string { return fmt.Sprintf("%.0f%%", 100*v) }

func ratio(v float64) string { return fmt.Sprintf("%.2fx", v) }

func seconds(v float64) string {
	d := time.Duration(v * float64(time.Second))
	if d < 10*time.Second {
		return d.Round(10 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func optional[T any](v *T, write func(T) string) string {
	if v == nil {
		return unknown
	}
	return write(*v)
}

func size(v *int64) string { return optional(v, units.Bytes) }

func bounds(low, high *float64, write func(float64) string) string {
	if low == nil || high == nil {
		return unknown
	}
	return write(*low) + " to " + write(*high)
}

// withBounds writes an estimate, and its interval if it has one.
func withBounds(estimate float64, low, high *float64, write func(float64) string) string {
	if low == nil || high == nil {
		return write(estimate)
	}
	return fmt.Sprintf("%s (%s)", write(estimate), bounds(low, high, write))
}

func parameters(n int64) string {
	if n >= 1e9 {
		return figure(float64(n)/1e9) + "B"
	}
	return figure(float64(n)/1e6) + "M"
}
