package workloads

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/textfile"
)

// maxPrompts is more than a sweep takes, and bounds the time to tokenize them.
const maxPrompts = 1024

// A datasetRow is one prompt in any of the shapes that are read.
type datasetRow struct {
	Turns         []content // Spec-Bench and MT-Bench
	Conversations []message // ShareGPT
	Messages      []message // OpenAI
	Prompt, Text  content
}

type message struct {
	From, Role     string
	Value, Content content
}

// content is a string, or a list of parts that have text.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		*c += content(part.Text)
	}
	return nil
}

// prompt returns the first thing that the user says.
func (r datasetRow) prompt() string {
	var first content
	if len(r.Turns) > 0 {
		first = r.Turns[0]
	}
	for _, m := range slices.Concat(r.Conversations, r.Messages) {
		if speaker := strings.ToLower(cmp.Or(m.From, m.Role)); speaker == "human" || speaker == "user" {
			first = cmp.Or(first, m.Value, m.Content)
		}
	}
	return strings.TrimSpace(string(cmp.Or(first, r.Prompt, r.Text)))
}

// readPrompts takes the tasks from JSON Lines, or from one JSON array.
func (w *Workload) readPrompts(path string) error {
	const shapes = `give each row "turns", "conversations", "messages", "prompt" or "text"`
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	isArray := strings.HasPrefix(strings.TrimSpace(text), "[")
	if isArray {
		_, _ = decoder.Token() // the bracket
	}
	w.tasks = nil
	seen, empty := map[string]bool{}, 0
	for (decoder.More() || !isArray) && len(w.tasks) < maxPrompts {
		var row datasetRow
		start := decoder.InputOffset()
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) && !isArray {
			break
		} else if err != nil {
			rest := strings.TrimLeft(text[start:], ", \t\n")
			remedy := shapes
			if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
				remedy = fmt.Sprintf("mend it (%v), as JSON has no comments, fences or trailing commas", syntax)
			}
			return fmt.Errorf("%s line %d is not a prompt in JSON; %s", path, 1+strings.Count(text[:len(text)-len(rest)], "\n"), remedy)
		}
		if prompt := row.prompt(); prompt == "" {
			empty++
		} else if !seen[prompt] {
			seen[prompt], w.tasks = true, append(w.tasks, prompt)
		}
	}
	switch {
	case len(w.tasks) == 0:
		return fmt.Errorf("%s has no prompts; %s", path, shapes)
	case len(w.tasks) == maxPrompts && decoder.More():
		w.Warnings = append(w.Warnings, fmt.Sprintf("Workload %s uses its first %d prompts only.", w.Name, maxPrompts))
	case isArray && len(w.tasks) < maxPrompts && !strings.HasSuffix(strings.TrimSpace(text), "]"):
		return fmt.Errorf("%s ends in the middle of its list; download or save it again", path)
	}
	if empty > 0 {
		w.Warnings = append(w.Warnings, fmt.Sprintf("Workload %s leaves out rows in which the user says nothing (%d).", w.Name, empty))
	}
	return nil
}
