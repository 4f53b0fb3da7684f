package bisect

// An Outcome is what a commit turned out to be.
type Outcome string

// The outcomes. The search steps over the last two.
const (
	Good      Outcome = "good"
	Bad       Outcome = "bad"
	Broken    Outcome = "broken" // it does not build, or does not run
	Undecided Outcome = "undecided"
)

// search narrows down n commits, of which the last is bad and the one before the first is good. It
// returns the range that holds the first bad one, which is wider than one only where every other
// commit in it was stepped over.
func search(n int, test func(int) (Outcome, error)) (first, last int, _ error) {
	good, bad, tried := -1, n-1, map[int]bool{}
	for {
		next := -1
		for i := good + 1; i < bad; i++ {
			if !tried[i] && (next < 0 || abs(2*i-good-bad) < abs(2*next-good-bad)) {
				next = i
			}
		}
		if next < 0 {
			return good + 1, bad, nil
		}
		outcome, err := test(next)
		if err != nil {
			return good + 1, bad, err
		}
		if tried[next] = true; outcome == Good {
			good = next
		} else if outcome == Bad {
			bad = next
		}
	}
}

func abs(n int) int { return max(n, -n) }
