// Package workloads makes prompts of an exact token length out of real text.
//
// A prompt is the start of a document, then a short task. The document is shared by all prompts,
// so an engine computes it once; the task changes, so that no two samples write the same text.
package workloads

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"

	"gopkg.in/yaml.v3"
)

// builtInVersion names the folder of the built-in texts. They never change: new text is a new version.
const builtInVersion = "v1"

// ownVersion is the version of a user's workload, which its hash alone identifies.
const ownVersion = "own"

// The workloads that take a built-in text through another path of the engine.
const toolCall, multiTurn = "tool-call", "multi-turn"

var builtInNames = []string{"code", "prose", "tools", toolCall, multiTurn}

//go:embed v1
var frozen embed.FS

// A Workload is a document and the tasks that may follow it.
type Workload struct {
	Name     string
	Version  string
	SHA256   string   // of the document and the tasks
	Warnings []string // about what was left out of a user's files
	// Grammar, if set, constrains every reply, which then ends when its value does.
	Grammar *engine.Grammar
	// Turns says that the document is pinned, and also saved and restored.
	Turns bool

	document string
	tasks    []string
}

// Load returns a built-in workload, or else the user's own text file, folder or prompts at a path.
func Load(nameOrPath string) (*Workload, error) {
	w, err := builtIn(nameOrPath), error(nil)
	if w == nil {
		if w, err = own(nameOrPath); err != nil {
			return nil, fmt.Errorf("workload %w", err)
		}
	}
	sum := sha256.New()
	for _, text := range append([]string{w.document}, w.tasks...) {
		_, _ = fmt.Fprintf(sum, "%d\n%s", len(text), text) // a hash takes every write
	}
	if w.Grammar != nil {
		sum.Write(w.Grammar.Schema)
	}
	w.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return w, nil
}

// builtIn returns nil for a name that is not built in.
func builtIn(name string) *Workload {
	if !slices.Contains(builtInNames, name) {
		return nil
	}
	w, text := &Workload{Name: name, Version: builtInVersion}, name
	switch name {
	case toolCall:
		w.Grammar, text = &engine.Grammar{Schema: []byte(frozenFile("tool-call.json"))}, "tools"
	case multiTurn:
		w.Turns, text = true, "code"
	}
	w.document, w.tasks = frozenFile(text+".txt"), frozenTasks(text)
	return w
}

func frozenFile(name string) string {
	data, err := frozen.ReadFile(builtInVersion + "/" + name)
	if err != nil {
		panic(err) // it is compiled in
	}
	return string(data)
}

// frozenTasks returns every request of a kind, about every subject.
func frozenTasks(kind string) (tasks []string) {
	var kinds map[string]struct{ Requests, Subjects []string }
	if err := yaml.Unmarshal([]byte(frozenFile("tasks.yaml")), &kinds); err != nil {
		panic(err) // it is compiled in
	}
	for _, request := range kinds[kind].Requests {
		for _, subject := range kinds[kind].Subjects {
			tasks = append(tasks, strings.ReplaceAll(request, "%s", subject))
		}
	}
	return tasks
}
