package protocol

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/testkit"
)

// Runners of every release read these lines, so their form is fixed.
func TestTheOpeningExchangeAndErrors(t *testing.T) {
	requests := `{"type":"hello","protocol":99}` + "\n\nnonsense\n" + `{"type":"generate"}` + "\n" + `{"type":"load","settings":{"model":"m.gguf"}}`
	var replies bytes.Buffer
	testkit.Must(t, (&Server{Name: "native", Version: "v1", Launcher: native.Launcher{}}).Serve(t.Context(), strings.NewReader(requests), &replies))
	const want = `{"type":"hello","protocol":1,"name":"native","version":"v1","abilities":["tokenize","frame","pause"]}
{"type":"error","message":"\"nonsense\" is not a protocol message"}
{"type":"error","message":"no model is loaded; send load first"}
{"type":"error","message":"model file m.gguf does not exist; check the path"}
`
	if replies.String() != want {
		t.Errorf("got\n%swant\n%s", &replies, want)
	}
}

func TestAStepIsOneLineAndAllocatesNothing(t *testing.T) {
	step := engine.Delivery{IDs: []engine.Token{7, 8}, Drafted: 3, Accepted: 1}
	var line bytes.Buffer
	if err := NewConn(nil, &line).SendStep(step); err != nil || line.String() != `{"type":"step","ids":[7,8],"drafted":3,"accepted":1}`+"\n" {
		t.Errorf("got %q, %v", &line, err)
	}
	conn := NewConn(nil, io.Discard)
	if n := testing.AllocsPerRun(10, func() { _ = conn.SendStep(step) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
