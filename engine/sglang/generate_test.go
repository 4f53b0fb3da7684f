package sglang

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
)

func TestADeliveryHasTheLogProbsOfItsOwnTokens(t *testing.T) {
	var a account
	testkit.Must(t, json.Unmarshal([]byte(`{"output_top_logprobs":[[[-1,5,null]],[[-0.25,7,null],[-3,2,null]]]}`), &a))
	if got, want := a.lastLogProbs(1), [][]engine.LogProb{{{Token: 7, Value: -0.25}, {Token: 2, Value: -3}}}; !reflect.DeepEqual(got, want) || a.lastLogProbs(3) != nil {
		t.Errorf("got %v, want %v", got, want)
	}
}
