package completions

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
)

// CheckGrammar refuses a trigger, for which no server's route has a field.
func CheckGrammar(g *engine.Grammar) error {
	if g != nil && g.Trigger != "" {
		return engine.Unsupported("the server's route constrains a whole reply, not one from a trigger on")
	}
	return nil
}

// Constrain adds a grammar, if there is one, to a request in OpenAI's form.
func Constrain(body map[string]any, g *engine.Grammar) map[string]any {
	if g != nil {
		body["response_format"] = map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": "call", "schema": g.Schema}}
		delete(body, "ignore_eos") // only EOS may follow the value
	}
	return body
}

// logProbs is a chunk's, from vLLM's plain route with return_tokens_as_token_ids.
type logProbs struct {
	Top []map[string]float32 `json:"top_logprobs"`
}

func (l logProbs) sorted() (all [][]engine.LogProb) {
	for _, byName := range l.Top {
		var top []engine.LogProb
		for name, value := range byName {
			digits, named := strings.CutPrefix(name, "token_id:")
			id, err := strconv.ParseInt(digits, 10, 32)
			if !named || err != nil {
				return all
			}
			top = append(top, engine.LogProb{Token: engine.Token(id), Value: value})
		}
		slices.SortFunc(top, func(a, b engine.LogProb) int {
			return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Token, b.Token))
		})
		all = append(all, top)
	}
	return all
}
