package kernel

import (
	"os"
	"testing"
)

// The other tests pass with whatever sets they find, so a run that is meant for one says which.
func TestTheNamedSetIsTheOneInUse(t *testing.T) {
	want := os.Getenv("DECODEBENCH_TEST_KERNELS")
	if want == "" {
		t.Skip("DECODEBENCH_TEST_KERNELS names no set")
	}
	if got := Sets()[0].Name; got != want {
		t.Errorf("this CPU gets the %s kernels, want %s", got, want)
	}
}
