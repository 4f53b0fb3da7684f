package testkit

import (
	"flag"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property on so many cases, from a fixed seed unless -rapid.seed gives another.
func Property(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		Must(t, flag.Set("rapid.seed", "1"))
	}
	Must(t, flag.Set("rapid.checks", strconv.Itoa(cases)))
	Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}
