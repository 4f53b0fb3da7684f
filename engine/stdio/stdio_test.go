package stdio

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/protocol"
	"github.com/decodebench/decodebench/internal/testmodel"
)

// TestMain lets the test binary stand in for an engine: the built-in one, or one that answers
// each request with the next of its arguments.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "serve":
		if (&protocol.Server{Name: "native", Launcher: native.Launcher{}}).Serve(context.Background(), os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
	case "recite":
		requests := bufio.NewScanner(os.Stdin)
		for _, reply := range os.Args[2:] {
			requests.Scan()
			fmt.Print(reply, "\r\n")
		}
		requests.Scan()
		fmt.Fprintln(os.Stderr, "loading\nerror: out of cheese\nbye")
		os.Exit(3)
	default:
		os.Exit(m.Run())
	}
}

func TestContract(t *testing.T) {
	enginetest.Run(t, New(engine.Target{Command: []string{os.Args[0], "serve"}}), engine.Settings{
		Model: testmodel.Embedded(t), Backend: "cpu", Context: 512, Draft: 2, Drafter: engine.DrafterMTP, KVType: "f16", Threads: 1,
	})
}

func TestAnEngineThatMisbehavesGivesItsCause(t *testing.T) {
	const hello, loaded = `{"type":"hello","protocol":7,"novelty":true}`, `{"type":"load"}`
	for want, replies := range map[string][]string{
		"ended during hello (exit status 3: error: out of cheese)": {},
		"ended during generate":     {hello, loaded},
		"it must log to stderr":     {"Loading model..."},
		"names no protocol version": {`{"type":"hello"}`},
		"no such file":              {hello, `{"type":"error","message":"no such file"}`},
		`answered load with "step"`: {hello, `{"type":"step"}`},
		"is not a protocol message": {hello, loaded, `{"type":"step","ids":[1`},
	} {
		e, err := New(engine.Target{Command: append([]string{os.Args[0], "recite"}, replies...)}).Launch(t.Context(), engine.Settings{})
		if err == nil {
			_, err = e.Generate(t.Context(), engine.Request{}, func(engine.Delivery) {})
			_ = e.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
