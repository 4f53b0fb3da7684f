package completions_test

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/completions/mock"
	"github.com/decodebench/decodebench/internal/server"
	"github.com/decodebench/decodebench/internal/testkit"
)

const (
	role     = `{"choices":[{"delta":{"role":"assistant","content":null}}]}`
	finished = `{"choices":[{"delta":{},"finish_reason":"length"}]}`
)

func open(t *testing.T, handler http.HandlerFunc) *server.Server {
	t.Helper()
	s, err := server.Open(t.Context(), mock.URL(t, handler), engine.Settings{}, server.Recipe{Ready: "/health"})
	testkit.Must(t, err)
	return s
}

func replay(t *testing.T, limit int, events ...string) (counts []int, reply completions.Reply, err error) {
	t.Helper()
	s := open(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "data: %s\n\n", strings.Join(events, "\n\ndata: "))
	})
	reply, err = completions.Stream(t.Context(), s, "/", nil, limit, func(d engine.Delivery) { counts = append(counts, d.Tokens) })
	if reply.Recount != nil {
		counts = reply.Recount
	}
	return counts, reply, err
}

func text(content string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"content":%q}}]}`, content)
}

func counted(content string, total int) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"content":%q}}],"usage":{"prompt_tokens":9,"completion_tokens":%d}}`, content, total)
}

func timed(total int, ms float64, drafted, accepted int) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"content":"x"}}],"timings":{"cache_n":6,"prompt_n":3,"prompt_ms":7,`+
		`"predicted_n":%d,"predicted_ms":%g,"draft_n":%d,"draft_n_accepted":%d}}`, total, ms, drafted, accepted)
}

func TestCountsTokensNotChunks(t *testing.T) {
	for name, c := range map[string]struct {
		events []string
		want   []int
	}{
		"one each":               {[]string{role, text("a"), text(""), text("a long one"), finished, counted("", 2)}, []int{1, 1}},
		"by length":              {[]string{text("ab"), text("abcdef"), text("abcd"), finished, counted("", 6)}, []int{1, 3, 2}},
		"never none":             {[]string{text("a"), text(strings.Repeat("b", 99)), text("c"), finished, counted("", 4)}, []int{1, 2, 1}},
		"usage on the last text": {[]string{text("ab"), text("cd"), counted("ef", 6), finished}, []int{2, 2, 2}},
		"continuous":             {[]string{counted("", 0), counted("abc", 1), counted("d", 4), counted("late", 4), finished}, []int{1, 3}},
		"tokens with no text":    {[]string{counted("a", 1), finished, counted("", 3)}, []int{1, 2}},
		"ids":                    {[]string{`{"choices":[{"token_ids":[1]}]}`, `{"choices":[{"token_ids":[2,3]}]}`, finished, counted("", 3)}, []int{1, 2}},
		"reasoning": {[]string{
			`{"choices":[{"delta":{"reasoning":"ab"}}]}`, `{"choices":[{"delta":{"reasoning":"cd","reasoning_content":"cd"}}]}`, finished, counted("", 8),
		}, []int{4, 4}},
	} {
		counts, reply, err := replay(t, 0, c.events...)
		if err != nil || !slices.Equal(counts, c.want) || reply.PromptTokens != 9 || reply.CachedTokens != engine.UnknownCount || reply.Totals != nil {
			t.Errorf("%s: got %v, %+v, %v; want %v", name, counts, reply, err, c.want)
		}
	}
}

func TestTimings(t *testing.T) {
	for name, c := range map[string]struct {
		events []string
		want   engine.Totals
	}{
		"every step shown": {
			[]string{role, timed(1, 0.001, 0, 0), timed(2, 2, 2, 1), timed(3, 2, 2, 1), timed(4, 4, 4, 1), timed(5, 5, 5, 1), finished},
			engine.Totals{Steps: 3, Drafted: 5, Accepted: 1, DraftedAt: []int{3, 2}, AcceptedAt: []int{1, 0}},
		},
		"a step hidden": {[]string{timed(1, 0.001, 0, 0), timed(4, 4, 4, 1), timed(5, 5, 5, 1), finished}, engine.Totals{Steps: 3, Drafted: 5, Accepted: 1}},
		"drafts thrown away": {
			[]string{text("a"), text("b"), finished, `{"timings":{"cache_n":6,"prompt_n":9,"prompt_ms":7,"predicted_n":5,"predicted_ms":5,` +
				`"draft_n":4,"draft_n_accepted":3,"native_mtp_verifications":4}}`},
			engine.Totals{Steps: 4, Drafted: 4, Accepted: 3},
		},
	} {
		_, reply, err := replay(t, 5, c.events...)
		reply.Recount = nil
		want := engine.Result{PromptTokens: 9, CachedTokens: 6, Prefill: 7 * time.Millisecond, Decode: 5 * time.Millisecond, Totals: &c.want}
		if err != nil || !reflect.DeepEqual(reply.Result, want) {
			t.Errorf("%s: got %+v, %+v, %v", name, reply, reply.Totals, err)
		}
	}
}

func TestRefusesWhatCannotBeMeasured(t *testing.T) {
	for name, c := range map[string]struct {
		events []string
		want   error
	}{
		"no count":      {[]string{text("a"), finished}, completions.ErrNoCount},
		"split tokens":  {[]string{text("a"), text("b"), text("c"), finished, counted("", 2)}, engine.ErrSpoiled},
		"nothing shown": {[]string{role, finished, counted("", 2)}, engine.ErrSpoiled},
		"invalid UTF-8": {[]string{text("a"), `{"error":{"code":500,"message":"Failed to parse input at pos 3"}}`}, engine.ErrSpoiled},
		"out of room":   {[]string{counted("a", 1), finished}, engine.ErrTooLarge},
	} {
		if _, _, err := replay(t, 2, c.events...); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
