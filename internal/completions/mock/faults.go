package mock

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/decodebench/decodebench/engine"
)

const key = "open-sesame-0123456789"

var faultName = regexp.MustCompile(`fault:(\w+)`)

// faulty spoils the stream of a request whose prompt names a fault, after two events.
func faulty(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the handler then finds it short
		r.Body = io.NopCloser(bytes.NewReader(body))
		if match := faultName.FindSubmatch(body); match != nil {
			w = &faultyWriter{ResponseWriter: w, fault: string(match[1]), authorization: r.Header.Get("Authorization")}
		}
		handler.ServeHTTP(w, r)
	})
}

type faultyWriter struct {
	http.ResponseWriter
	fault, authorization string
	events               int
}

func (w *faultyWriter) Write(p []byte) (int, error) {
	if w.events++; w.events <= 2 {
		defer http.NewResponseController(w.ResponseWriter).Flush()
		return w.ResponseWriter.Write(p)
	}
	switch w.fault {
	case "crash":
		fmt.Fprintf(os.Stderr, "fatal: the kernel faulted\n")
		os.Exit(3)
	case "cut":
		panic(http.ErrAbortHandler)
	case "garbage":
		fmt.Fprintf(w.ResponseWriter, "data: <html>\n\n")
	case "echo":
		Event(w.ResponseWriter, Object{"error": Object{"message": "no credit for " + strings.TrimPrefix(w.authorization, "Bearer ")}})
	}
	return len(p), nil // any other fault is silence
}

// Faults tests how an adapter fails. The handler and the started target are healthy servers.
func Faults(t *testing.T, adapter func(engine.Target) engine.Launcher, handler http.Handler, started engine.Target, settings engine.Settings, keyVariable string) {
	t.Setenv("DECODEBENCH_API_KEY", "")
	t.Setenv(keyVariable, key)
	expect := func(t *testing.T, err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q and no key", err, want)
		}
	}
	launchFails := func(target engine.Target, want string) func(*testing.T) {
		return func(t *testing.T) {
			_, err := adapter(target).Launch(t.Context(), settings)
			expect(t, err, want)
		}
	}
	attached := URL(t, faulty(handler))
	for _, c := range []struct {
		target      engine.Target
		fault, want string
	}{
		{started, "crash", "the kernel faulted"},
		{attached, "cut", "stream is broken"},
		{attached, "garbage", "is not an event"},
		{attached, "silence", "no finish reason"},
		{attached, "echo", "no credit for REDACTED"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			_, _, err := Generate(t, Launch(t, adapter(c.target), settings), engine.Request{Text: "fault:" + c.fault, MaxTokens: 24})
			expect(t, err, c.want)
		})
	}
	t.Run("refuses to start", launchFails(Refusing(started, "no such weights"), "no such weights"))
	t.Run("unauthorised", launchFails(URL(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Answer(w, http.StatusUnauthorized, Object{"error": strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + " is wrong"})
	})), `401 "REDACTED is wrong"`))

	var visits atomic.Int32
	elsewhere := URL(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	t.Run("redirect", launchFails(URL(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect)), "redirects are not followed"))
	if visits.Load() > 0 {
		t.Error("a redirect was followed")
	}
}
