// Package check tests the example engine. It is apart because Go refuses C files in a package
// that does not use cgo.
package check

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/enginetest"
	"github.com/decodebench/decodebench/engine/stdio"
	"github.com/decodebench/decodebench/internal/protocol"
	"github.com/decodebench/decodebench/internal/testkit"
)

func build(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		if os.Getenv("DECODEBENCH_TEST_ENGINES") != "" {
			t.Fatal("cc is not on PATH; install a C compiler, or unset DECODEBENCH_TEST_ENGINES")
		}
		t.Skip("the example needs a C compiler, and cc is not on PATH")
	}
	source, err := os.ReadFile("../engine.c") // read here, so that a change to it voids Go's test cache
	testkit.Must(t, err)
	program := filepath.Join(t.TempDir(), "toy.exe")
	compile := exec.Command("cc", "-std=c99", "-pedantic", "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, testkit.File(t, "engine.c", string(source)))
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// converse returns the engine's replies to some lines, after which it must exit by itself.
func converse(t *testing.T, program string, lines ...string) []string {
	t.Helper()
	run := exec.CommandContext(t.Context(), program)
	run.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	output, err := run.Output()
	testkit.Must(t, err)
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' || r == '\r' })
}

func settings(draft int) engine.Settings {
	s := engine.Settings{Backend: "cpu", Context: 512, Draft: draft, Drafter: engine.DrafterNone, KVType: "f16", Threads: 1}
	if draft > 0 {
		s.Drafter = engine.DrafterNgram
	}
	return s
}

func TestContract(t *testing.T) {
	launcher := stdio.New(engine.Target{Command: []string{build(t)}})
	for _, draft := range []int{0, 2} {
		t.Run(fmt.Sprint("draft ", draft), func(t *testing.T) { enginetest.Run(t, launcher, settings(draft)) })
	}
}

func TestDraftsDoNotChangeTheOutput(t *testing.T) {
	launcher := stdio.New(engine.Target{Command: []string{build(t)}})
	request := engine.Request{Text: "the cat sat on the mat; the rat ran at the cat, then the", MaxTokens: 200, Temperature: 0.7, Seed: 3}
	outputs, drafted, accepted := map[int][]engine.Token{}, 0, 0
	for _, draft := range []int{0, 3} {
		e, err := launcher.Launch(t.Context(), settings(draft))
		testkit.Must(t, err)
		defer e.Close()
		_, err = e.Generate(t.Context(), request, func(d engine.Delivery) {
			outputs[draft], drafted, accepted = append(outputs[draft], d.IDs...), drafted+d.Drafted, accepted+d.Accepted
		})
		testkit.Must(t, err)
	}
	if !slices.Equal(outputs[0], outputs[3]) || accepted == 0 || accepted == drafted {
		t.Errorf("%d of %d drafts were accepted, and the outputs are\n%v\n%v", accepted, drafted, outputs[0], outputs[3])
	}
}

func TestTheDocumentedExchange(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/stdio-protocol.md")
	testkit.Must(t, err)
	var requests, replies []string
	for line := range strings.Lines(string(doc)) {
		side, message, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch side {
		case ">":
			requests = append(requests, message)
		case "<":
			replies = append(replies, message)
		default:
			continue
		}
		strict := json.NewDecoder(strings.NewReader(message))
		strict.DisallowUnknownFields()
		testkit.Must(t, strict.Decode(new(protocol.Message)))
	}
	if got := converse(t, build(t), requests...); !slices.Equal(got, replies) {
		t.Errorf("the engine answered\n%s", strings.Join(got, "\n"))
	}
}

func TestItReadsJSONAsGoDoes(t *testing.T) {
	program := build(t)
	for _, line := range []string{
		`{"type":"tokenize","text":"\"\\\/\b\f\n\r\t \u0000\u003c\u00e9\u4E16\ud83d\ude00 é世 \ud83d! \ude00 \\u0041"}`,
		`{"new":{"text":"no","list":[1,{"type":"]}"}]},"note":"\"text\":\"no\"","n":-1e3,"b":null,"text":"yes","type":"tokenize"}`,
		" { \"type\" : \"tokenize\" ,\t\"text\" : \"a b\" } \r",
		`{"type":"tokenize"}`,
		`{"type":"tokenize","text":"` + strings.Repeat("long ", 5000) + `"}`,
	} {
		var request, reply protocol.Message
		testkit.Must(t, json.Unmarshal([]byte(line), &request))
		testkit.Must(t, json.Unmarshal([]byte(converse(t, program, line)[0]), &reply))
		if reply.Type != protocol.Tokenize || !slices.EqualFunc(reply.IDs, []byte(request.Text), func(id engine.Token, b byte) bool { return id == engine.Token(b) }) {
			t.Errorf("%.200s gave %.200v", line, fmt.Sprint(reply))
		}
	}
}
