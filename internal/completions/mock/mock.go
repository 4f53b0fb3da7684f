// Package mock runs the stand-ins for servers in the adapters' tests, and makes them fail.
package mock

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/testkit"
)

const (
	serveVariable   = "DECODEBENCH_MOCK_SERVER"
	refusalVariable = "DECODEBENCH_MOCK_REFUSAL"
)

// An Object is JSON.
type Object = map[string]any

// Main runs the tests, unless this process is a target from Command: it then serves at --port.
func Main(m *testing.M, handler func(args []string) http.Handler) {
	if os.Getenv(serveVariable) == "" {
		os.Exit(m.Run())
	}
	var cause any = os.Getenv(refusalVariable)
	if port, _ := server.Argument(os.Args, "--port"); cause == "" {
		cause = http.ListenAndServe("127.0.0.1:"+port, faulty(handler(os.Args[1:])))
	}
	fmt.Fprintf(os.Stderr, "error: %v\n", cause)
	os.Exit(1)
}

// Command returns a target that runs this test binary as a server.
func Command(t testing.TB, args ...string) engine.Target {
	t.Helper()
	program, err := os.Executable()
	testkit.Must(t, err)
	return engine.Target{Command: append([]string{program}, args...), Env: []string{serveVariable + "=1"}}
}

// Refusing returns a target from Command whose server exits with a message in place of starting.
func Refusing(target engine.Target, message string) engine.Target {
	target.Env = append([]string{refusalVariable + "=" + message}, target.Env...)
	return target
}

// URL returns a target for a server in this process.
func URL(t testing.TB, handler http.Handler) engine.Target {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return engine.Target{URL: s.URL}
}

// Launch returns an engine that lasts for the test.
func Launch(t testing.TB, launcher engine.Launcher, settings engine.Settings) engine.Engine {
	t.Helper()
	e, err := launcher.Launch(t.Context(), settings)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, e.Close()) })
	return e
}

// Generate returns the deliveries of a request, with their counts put right, and its result.
func Generate(t testing.TB, e engine.Engine, request engine.Request) (deliveries []engine.Delivery, result engine.Result, err error) {
	result, err = e.Generate(t.Context(), request, func(d engine.Delivery) { deliveries = append(deliveries, d) })
	for i, count := range result.Recount {
		deliveries[i].Tokens = count
	}
	return deliveries, result, err
}

// Answer sends JSON.
func Answer(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that left needs no answer
}

// Event sends one event of a stream.
func Event(w http.ResponseWriter, event any) {
	data, _ := json.Marshal(event) // tests give only what can be marshalled
	fmt.Fprintf(w, "data: %s\n\n", data)
	_ = http.NewResponseController(w).Flush()
}
