package ollama

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/testkit"
)

const chunk = `{"response":"a"}` + "\n"

func TestARequestLeavesNothingToDefaults(t *testing.T) {
	m := &mock{}
	_, err := generate(t, launch(t, m.launcher(t), settings("")), hello)
	testkit.Must(t, err)
	const want = `{"keep_alive":21600,"model":"tiny:latest","options":{"draft_num_predict":0,"frequency_penalty":0,"min_p":0,"num_ctx":586,` +
		`"num_gpu":0,"num_predict":4,"num_thread":1,"presence_penalty":0,"repeat_penalty":1,"seed":9,"stop":[],"temperature":0.5,` +
		`"top_k":0,"top_p":1,"typical_p":1},"prompt":"Say hello. ","raw":false,"shift":false,"think":false,"truncate":false}`
	if got, _ := json.Marshal(m.prompted); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestThinkingCountsAndEOSDoesNot(t *testing.T) {
	m := &mock{reply: `{"response":""}` + "\n" + `{"thinking":"hm"}` + "\n" + chunk + done("stop", 10, 3)}
	var text string
	result, err := launch(t, m.launcher(t), settings("")).Generate(t.Context(),
		engine.Request{Text: hello, MaxTokens: 8, Thinking: true}, func(d engine.Delivery) { text += d.Text + "|" })
	testkit.Must(t, err)
	if text != "hm|a|" || m.prompted["think"] != true || !result.Stopped || result.Recount != nil || result.Totals.Steps != 1 ||
		result.PromptTokens != 10 || result.CachedTokens != engine.UnknownCount || result.Prefill != 5 || result.Decode != 7 {
		t.Errorf("got %q and %+v", text, result)
	}
}

func TestABadReplyGivesItsCause(t *testing.T) {
	for _, c := range []struct {
		reply, want string
		kind        error
	}{
		{chunk, "no done event", nil},
		{chunk + `{"respon`, "is not an event", nil},
		{chunk + `{"error":"runner has stopped"}`, "runner has stopped", nil},
		{`{"error":"the input length exceeds the context length"}`, "shorter context", engine.ErrTooLarge},
		{chunk + done("length", 586, 4), "so it cut them", engine.ErrTooLarge},
		{chunk + done("length", 583, 4), "so it cut them", engine.ErrTooLarge},
		{chunk + done("length", 10, 2), "after 2 of 4 tokens", nil},
		{chunk + chunk + done("stop", 10, 1), "1 tokens in 2 chunks", nil},
		{chunk + done("length", 0, 4), "a prompt of 0", nil},
		{strings.Repeat(chunk, 31), "repeated one token", engine.ErrSpoiled},
	} {
		_, err := generate(t, launch(t, (&mock{reply: c.reply}).launcher(t), settings("")), hello)
		wantError(t, err, c.want, c.kind)
	}
}

func TestAModelThatAnotherClientMovedIsNotMeasured(t *testing.T) {
	launcher, asked := (&mock{vram: 1000}).launcher(t), settings("")
	asked.Backend = "cuda"
	onGPU := launch(t, launcher, asked)
	launch(t, launcher, settings(""))
	_, err := generate(t, onGPU, hello)
	wantError(t, err, "moved between CPU and GPU", nil)
}

func TestRecountFollowsTheWaits(t *testing.T) {
	var chunks tally
	for _, ms := range []int64{0, 10, 40, 50, 70} {
		chunks.add("", time.UnixMilli(ms))
	}
	for tokens, want := range map[int][]int{6: {1, 1, 2, 1, 1}, 8: {1, 1, 3, 1, 2}, 10: {3, 1, 3, 1, 2}} {
		if got := chunks.recount(tokens, 10*time.Millisecond); !slices.Equal(got, want) {
			t.Errorf("%d tokens are shared as %v, want %v", tokens, got, want)
		}
	}
}
