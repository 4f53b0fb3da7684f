package workloads

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"unicode/utf8"

	"github.com/decodebench/decodebench/engine"
)

// chunkBytes is how much text is tokenized at a time. The cuts depend on the text alone, so a
// prompt is the same whatever else is in the sweep.
const chunkBytes = 16 << 10

// tokenizeUpTo tokenizes texts until it has so many tokens or they run out.
func tokenizeUpTo(ctx context.Context, words engine.Tokenizer, texts iter.Seq[string], count int) ([]engine.Token, error) {
	var tokens []engine.Token
	for text := range texts {
		if len(tokens) >= count {
			break
		}
		more, err := words.Tokenize(ctx, text)
		if err != nil {
			return nil, err
		}
		if len(more) == 0 && len(text) > chunkBytes/2 {
			return nil, errors.New("the engine's tokenizer made no tokens of the workload; check the model's vocabulary")
		}
		tokens = append(tokens, more...)
	}
	return tokens, nil
}

// chunks cuts text into pieces, at the end of a paragraph or a line where there is one.
func chunks(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(text) > chunkBytes {
			end := chunkBytes
			for !utf8.RuneStart(text[end]) {
				end--
			}
			for _, boundary := range []string{"\n\n", "\n"} {
				if i := strings.LastIndex(text[:end], boundary); i > chunkBytes/2 {
					end = i + len(boundary)
					break
				}
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
		yield(text)
	}
}

var (
	goods   = strings.Fields("apples barley bolts bricks candles canvas cement cheese coffee copper cotton flour glass honey lamps linen nails olives paint paper pepper planks rice rope salt seeds soap tea tiles timber wire wool")
	places  = strings.Fields("bakery barn bridge cellar depot farm ferry forge harbour kiln library market mill orchard quarry school station tannery warehouse workshop")
	sides   = strings.Fields("north south east west upper lower old new")
	actions = []string{"were sent to", "arrived from", "were counted at", "were ordered for", "were returned to", "are stored at", "went missing near", "were sold at"}
)

// records yields ledger entries without end. Each is numbered, so none repeats.
func records(seed uint32) iter.Seq[string] {
	return func(yield func(string) bool) {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		pick := func(words []string) string { return words[random.IntN(len(words))] }
		var chunk strings.Builder
		for number := 1; ; number++ {
			fmt.Fprintf(&chunk, "Record %d: %d crates of %s and %d of %s %s the %s %s.\n",
				number, 2+random.IntN(98), pick(goods), 2+random.IntN(98), pick(goods), pick(actions), pick(sides), pick(places))
			if chunk.Len() >= chunkBytes {
				if !yield(chunk.String()) {
					return
				}
				chunk.Reset()
			}
		}
	}
}
