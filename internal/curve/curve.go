// Package curve is the arithmetic of step time against context.
package curve

// Jumps returns, for each context, its step time over the most that steady growth would give it.
// The first is 1. Attention makes a step's time linear in context, so the steady growth up to a
// context is that of the interval before; for the first interval, that of the next; and where there
// is only one, the steepest that a line can be.
func Jumps(contexts []int, times []float64) []float64 {
	slopeTo := func(i int) float64 { return max(0, (times[i]-times[i-1])/float64(contexts[i]-contexts[i-1])) }
	jumps := []float64{1}
	for i := 1; i < len(contexts); i++ {
		steepest := times[i-1] / float64(contexts[i-1])
		slope := steepest
		if i > 1 {
			slope = slopeTo(i - 1)
		} else if len(contexts) > 2 {
			slope = slopeTo(2)
		}
		jumps = append(jumps, times[i]/(times[i-1]+min(slope, steepest)*float64(contexts[i]-contexts[i-1])))
	}
	return jumps
}
