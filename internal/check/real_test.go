package check_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/internal/check"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// isKnownFault reports whether a failure is one of the two real faults of llama-server b9222 that
// docs/checks.md describes.
func isKnownFault(c check.Result) bool {
	return c.Name == "draft-state" && strings.Contains(c.Detail, "after a restore") ||
		c.Name == "checkpoint" && strings.Contains(c.Detail, "ends exactly where a checkpoint does")
}

func TestRealLlamaServerHasItsKnownFaultsAndNoOther(t *testing.T) {
	testkit.Program(t, "llama-server")
	r := checked(t, "--engine", "llamacpp", "--context", "192", "--draft", "3")
	for _, c := range r.Checks {
		if want := map[bool]check.Status{true: check.Fail, false: check.Pass}[c.Name == "draft-state" || c.Name == "checkpoint"]; c.Status != want || want == check.Fail && !isKnownFault(c) {
			t.Errorf("%s is %s: %s", c.Name, c.Status, c.Detail)
		}
	}
	if len(r.Checks) != len(check.Names()) {
		t.Errorf("got %d checks", len(r.Checks))
	}
}

// BenchmarkFalseFailures runs the checks on llama-server 20 times, each on other text. CHECK_FLAGS
// chooses the grid.
func BenchmarkFalseFailures(b *testing.B) {
	testkit.Program(b, "llama-server")
	counts := map[string]float64{"false": 0}
	for seed := range 20 {
		for _, c := range checked(b, append(strings.Fields(os.Getenv("CHECK_FLAGS")), "--engine", "llamacpp", "--seed", strconv.Itoa(seed+1))...).Checks {
			kind := string(c.Status)
			if c.Status == check.Fail {
				kind = map[bool]string{true: c.Name, false: "false"}[isKnownFault(c)]
			}
			if counts[kind]++; c.Status != check.Pass || c.Name == "draft-state" || c.Name == "reference" {
				println("seed", seed+1, c.Name, c.Context, c.Draft, kind, c.Detail) // a benchmark's own log is cut short
			}
		}
	}
	for kind, count := range counts {
		b.ReportMetric(count, kind)
	}
	if counts["false"] > 0 {
		b.Errorf("%v false failures", counts["false"])
	}
}

// llamaServer starts one on the embedded model, and returns its address.
func llamaServer(t *testing.T) *url.URL {
	t.Helper()
	spare := httptest.NewServer(nil)
	spare.Close()
	address, err := url.Parse(spare.URL)
	testkit.Must(t, err)
	server := exec.CommandContext(t.Context(), testkit.Program(t, "llama-server"), "-m", testmodel.Embedded(t), "--port", address.Port(), "-c", "1024", "-np", "1", "-t", "1", "-ngl", "0",
		"--spec-type", "draft-mtp", "--spec-draft-n-max", "2")
	testkit.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	for range 600 {
		if response, err := http.Get(address.String() + "/health"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return address
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("llama-server did not come up")
	return nil
}

// A tamperer changes a cached request's prompt, given the last one and its reply.
type tamperer func(prompt, lastPrompt, lastReply []int) []int

var (
	streamedToken = regexp.MustCompile(`"tokens":\[(\d+)\]`)
	promptCount   = regexp.MustCompile(`"tokens_evaluated":\d+`)
)

// proxy stands for a server with a fault, and hides it in the counts that it reports.
func proxy(t *testing.T, target *url.URL, tamper tamperer) string {
	var lastPrompt, lastReply []int
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		var body map[string]any
		var asked struct {
			Prompt []int
			Cached bool `json:"cache_prompt"`
		}
		if r.URL.Path == "/completion" && json.Unmarshal(data, &asked) == nil && json.Unmarshal(data, &body) == nil && asked.Cached {
			body["prompt"] = tamper(asked.Prompt, lastPrompt, lastReply)
			data, _ = json.Marshal(body)
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
		reply := httptest.NewRecorder()
		forward.ServeHTTP(reply, r)
		if data = reply.Body.Bytes(); len(asked.Prompt) > 0 {
			lastPrompt, lastReply = asked.Prompt, nil
			for _, match := range streamedToken.FindAllSubmatch(data, -1) {
				token, _ := strconv.Atoi(string(match[1]))
				lastReply = append(lastReply, token)
			}
			data = promptCount.ReplaceAll(data, []byte(`"tokens_evaluated":`+strconv.Itoa(len(asked.Prompt))))
		}
		w.WriteHeader(reply.Code)
		_, _ = w.Write(data)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestRealFaultyProxiesAreCaught(t *testing.T) {
	server := llamaServer(t)
	for _, c := range []struct {
		fails  string
		tamper tamperer
	}{
		{"", func(prompt, _, _ []int) []int { return prompt }},
		{"limit-tail", func(prompt, lastPrompt, lastReply []int) []int {
			if held := slices.Concat(lastPrompt, lastReply); len(lastReply) > 0 && len(prompt) >= len(held) && slices.Equal(prompt[:len(held)], held) {
				return slices.Delete(slices.Clone(prompt), len(held)-1, len(held))
			}
			return prompt
		}},
		{"prefix-reset", func(prompt, lastPrompt, _ []int) []int { // a prompt that starts and ends like the last is taken to share its prefix
			if n := len(prompt); n == len(lastPrompt) && slices.Equal(prompt[:n/2], lastPrompt[:n/2]) {
				return slices.Concat(lastPrompt[:n-4], prompt[n-4:])
			}
			return prompt
		}},
	} {
		status, stdout, stderr := run(t, "check", "--engine", "llamacpp:"+proxy(t, server, c.tamper), "--context", "192", "--only", "limit-tail,prefix-reset", "--format", "json")
		var r check.Report
		if err := json.Unmarshal([]byte(stdout), &r); err != nil || len(r.Checks) != 2 {
			t.Fatalf("status %d, %v\n%s\n%s", status, err, stdout, stderr)
		}
		for _, got := range r.Checks {
			if want := map[bool]check.Status{true: check.Fail, false: check.Pass}[got.Name == c.fails]; got.Status != want || want == check.Fail && got.Difference == nil {
				t.Errorf("with the fault of %q, %s is %s: %s", c.fails, got.Name, got.Status, got.Detail)
			}
		}
	}
}

func TestRealOllamaIsCheckedAsFarAsItsRouteAllows(t *testing.T) {
	testkit.Program(t, "ollama")
	r := checked(t, "--engine", "ollama", "--model", testkit.Provided(t, "DECODEBENCH_TEST_MODEL"), "--context", "64", "--only", "repeatable,checkpoint")
	if r.Status != check.Pass || !slices.Equal(statuses(r, "repeatable"), []check.Status{check.Pass}) || !slices.Equal(statuses(r, "checkpoint"), []check.Status{check.Unsupported}) {
		t.Errorf("got %+v", r)
	}
}
