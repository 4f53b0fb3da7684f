package completions

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
)

func TestLogProbsAreSortedAndNeedTokenIDs(t *testing.T) {
	for event, want := range map[string][][]engine.LogProb{
		`{"choices":[{"logprobs":{"top_logprobs":[{"token_id:9":-2,"token_id:4":-0.5}]}}]}`: {{{Token: 4, Value: -0.5}, {Token: 9, Value: -2}}},
		`{"choices":[{"logprobs":{"top_logprobs":[{"word":-2}]}}]}`:                         nil,
		`{"choices":[{"logprobs":null}]}`:                                                   nil,
	} {
		var c chunk
		testkit.Must(t, json.Unmarshal([]byte(event), &c))
		if got := c.Choices[0].LogProbs.sorted(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, want %v", event, got, want)
		}
	}
}

func TestAConstrainedRequestLetsTheReplyEnd(t *testing.T) {
	body, err := json.Marshal(Constrain(map[string]any{"ignore_eos": true}, &engine.Grammar{Schema: []byte(`{"type":"null"}`)}))
	if want := `{"response_format":{"json_schema":{"name":"call","schema":{"type":"null"}},"type":"json_schema"}}`; err != nil || string(body) != want {
		t.Errorf("got %s, %v", body, err)
	}
	if err := CheckGrammar(&engine.Grammar{Trigger: "<tool_call>"}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a trigger gives %v", err)
	}
}
