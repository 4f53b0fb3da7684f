package parity

import (
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// checkAcceptance gives both engines the same requests, made from a template.
func checkAcceptance(t *testing.T, depth, context, samples int, request engine.Request) {
	const mostApart = 0.03
	model := testmodel.Embedded(t)
	o := startOracle(t, model, context+256, "--spec-type", "draft-mtp", "--spec-draft-n-max", fmt.Sprint(depth), "--spec-draft-p-min", "0")
	e := launch(t, engine.Settings{Model: model, Context: context + 256, KVType: "f16", Drafter: engine.DrafterMTP, Draft: depth})
	prompts := promptsOf(t, e, "code")
	var ours, theirs engine.Delivery
	for n := range samples {
		prompt, err := prompts.At(context, n)
		testkit.Must(t, err)
		if n == 0 { // llama.cpp takes a checkpoint four tokens before a prompt's end
			_, _, _ = o.speculate(engine.Request{Prompt: prompt.Tokens[:prompt.Prefix+4], MaxTokens: 1})
		}
		request.Prompt, request.Prefix, request.Seed, request.IgnoreEOS = prompt.Tokens, prompt.Prefix, uint32(n), true
		drafted, accepted, err := o.speculate(request)
		if err != nil { // the text was not UTF-8
			continue
		}
		theirs.Drafted, theirs.Accepted = theirs.Drafted+drafted, theirs.Accepted+accepted
		_, err = e.Generate(t.Context(), request, func(d engine.Delivery) {
			ours.Drafted, ours.Accepted = ours.Drafted+d.Drafted, ours.Accepted+d.Accepted
		})
		testkit.Must(t, err)
	}
	rate := func(d engine.Delivery) float64 { return float64(d.Accepted) / float64(d.Drafted) }
	t.Logf("built-in accepts %.1f%% of %d, and llama.cpp %.1f%% of %d", 100*rate(ours), ours.Drafted, 100*rate(theirs), theirs.Drafted)
	if !(math.Abs(rate(ours)-rate(theirs)) <= mostApart) || theirs.Drafted < samples*request.MaxTokens/3 {
		t.Errorf("acceptance differs by more than %v, or too little was drafted to tell", mostApart)
	}
}

// Greedy engines write mostly the same text, so few samples tell their drafting apart.
func TestMTPAcceptanceWhenGreedy(t *testing.T) {
	testkit.NeedEngines(t)
	for _, depth := range []int{1, 3} {
		for _, context := range contexts(false) {
			t.Run(fmt.Sprintf("draft %d at %d", depth, context), func(t *testing.T) {
				checkAcceptance(t, depth, context, 60, engine.Request{MaxTokens: 32})
			})
		}
	}
}

// Sampled texts differ, and acceptance varies by some 17 points from one to the next. It takes
// hundreds of them to bring that under a point.
func TestMTPAcceptanceWhenSampling(t *testing.T) {
	if testkit.NeedEngines(t); os.Getenv(fullVariable) == "" {
		t.Skipf("this test takes minutes; set %s=1 to run it", fullVariable)
	}
	checkAcceptance(t, 1, short, 900, engine.Request{MaxTokens: 64, Temperature: 0.7})
}
