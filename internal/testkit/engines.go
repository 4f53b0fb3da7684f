package testkit

import (
	"os"
	"os/exec"
	"testing"
)

// enginesVariable turns on the tests of real engines, and makes a missing one a failure.
const enginesVariable = "DECODEBENCH_TEST_ENGINES"

// NeedEngines skips the test unless tests of real engines were asked for.
func NeedEngines(t testing.TB) {
	t.Helper()
	if os.Getenv(enginesVariable) == "" {
		t.Skipf("this test runs a real engine and takes a while; set %s=1 to run it", enginesVariable)
	}
}

// Program returns the path of a real engine's program.
func Program(t testing.TB, name string) string {
	t.Helper()
	NeedEngines(t)
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%s is not on PATH; install it, or unset %s", name, enginesVariable)
	}
	return path
}

// Provided returns the path that an environment variable gives for something that must be fetched.
func Provided(t testing.TB, variable string) string {
	t.Helper()
	NeedEngines(t)
	path := os.Getenv(variable)
	if path == "" {
		t.Fatalf("%s is not set; docs/development.md says what it names", variable)
	}
	return path
}
