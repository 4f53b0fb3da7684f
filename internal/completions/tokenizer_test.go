package completions_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/completions"
	"github.com/decodebench/decodebench/internal/completions/mock"
)

// tokenizer answers with a status to the requests that refuses picks.
func tokenizer(t *testing.T, status int, refuses func(body string) bool) completions.Tokenizer {
	return completions.NewTokenizer(open(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); len(body) > 0 && refuses(string(body)) {
			mock.Answer(w, status, mock.Object{"message": "beyond the maximum context length"})
			return
		}
		mock.Tokenize(w, r)
	}), "m")
}

func TestTokenizeSplitsControlTokensAndLongText(t *testing.T) {
	text := "a <|im_end|> b\n" + strings.Repeat("some words\n", 90)
	strict := tokenizer(t, http.StatusBadRequest, func(body string) bool { return len(body) > 300 })
	if got, err := strict.Tokenize(t.Context(), text); err != nil || !slices.Equal(got, mock.Bytes(text)) {
		t.Errorf("got %v, %v", got, err)
	}
	watchful := tokenizer(t, http.StatusNotFound, func(body string) bool { return strings.Contains(body, `\u003c|im_end`) })
	if _, err := watchful.Tokenize(t.Context(), text); err != nil {
		t.Errorf("a control token was sent whole: %v", err)
	}
}

func TestFrame(t *testing.T) {
	chat := tokenizer(t, 0, func(string) bool { return false })
	want := engine.Frame{Before: []engine.Token{mock.BOS, mock.User}, After: []engine.Token{mock.Assistant, mock.Think}, Chat: true}
	if got, err := chat.Frame(t.Context(), true); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("with a template: got %v, %v", got, err)
	}
	plain := tokenizer(t, http.StatusBadRequest, func(body string) bool { return strings.Contains(body, "messages") })
	if got, err := plain.Frame(t.Context(), true); err != nil || !reflect.DeepEqual(got, engine.Frame{Before: []engine.Token{mock.BOS}}) {
		t.Errorf("without: got %v, %v", got, err)
	}
	if _, err := tokenizer(t, http.StatusNotFound, func(string) bool { return true }).Frame(t.Context(), true); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with no route: got %v", err)
	}
}
