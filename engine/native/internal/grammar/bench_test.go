package grammar

import (
	"bytes"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/decodebench/decodebench/engine"
)

// largePieces is as large as Qwen3.5's vocabulary: stretches of the workloads' text, of which
// 3% hold a quote, a backslash or a control character, and words of other scripts, 1% cut short.
var largePieces = sync.OnceValue(func() [][]byte {
	var text []byte
	for _, name := range []string{"code", "prose", "tools"} {
		part, err := os.ReadFile("../../../../workloads/v1/" + name + ".txt")
		if err != nil {
			panic(err)
		}
		text = append(text, part...)
	}
	r, pieces, seen := rand.New(rand.NewPCG(1, 1)), smallPieces()[:controlToken+1], map[string]bool{}
	fill := func(count int, draw func() []byte) {
		for count += len(pieces); len(pieces) < count; {
			if piece := draw(); len(piece) > 1 && !seen[string(piece)] {
				pieces, seen[string(piece)] = append(pieces, piece), true
			}
		}
	}
	stretch := func(plain bool) func() []byte {
		return func() []byte {
			if piece := text[r.IntN(len(text)-16):][:2+r.IntN(9)]; (plainLength(piece) > 0) == plain {
				return piece
			}
			return nil
		}
	}
	word := func() []byte {
		script, word := pick(r, [2]int{0x4e00, 6000}, [2]int{0x430, 32}, [2]int{0xac00, 2000}, [2]int{0x627, 36}), pick(r, "", " ")
		for range 1 + r.IntN(4) {
			word += string(rune(script[0] + r.IntN(script[1])))
		}
		return []byte(word)
	}
	for n := 12; n <= 128; n += 2 {
		pieces = append(pieces, bytes.Repeat([]byte(" "), n), bytes.Repeat([]byte("-"), n))
	}
	fill(140_000, stretch(true))
	fill(7500, stretch(false))
	fill(2500, func() []byte { w := word(); return w[:len(w)-1] })
	fill(248_320-len(pieces), word)
	return pieces
})

func BenchmarkNewVocabulary(b *testing.B) {
	pieces := largePieces()
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	var v *Vocabulary
	b.ReportAllocs()
	for b.Loop() {
		v = NewVocabulary(pieces, []engine.Token{endToken})
	}
	b.ReportMetric((heap()-before)/1e6, "MB-kept")
	runtime.KeepAlive(v)
}

const toolSchema = `{"anyOf":[
	{"properties":{"name":{"const":"search"},"arguments":{"properties":{"pattern":{"type":"string"}}}},"required":["name","arguments"]},
	{"properties":{"name":{"const":"edit_file"},"arguments":{"properties":{
		"path":{"type":"string","maxLength":40},"line":{"type":"integer","minimum":1},
		"old":{"type":"string","maxLength":60},"new":{"type":"string","maxLength":120},
		"tags":{"items":{"enum":["fix","test"]},"maxItems":3}},"required":["path","new"]}},"required":["name","arguments"]}]}`

const toolCall = "I will edit it.\n<tool_call>\n" + `{"name": "edit_file", "arguments": {"path": "configs/load.go", "line": 32, ` +
	`"old": "func Default() Config {", "new": "// TODO: add a test for \"Default\", 默认.\nfunc Default() Config {", "tags": ["test"]}}`

// BenchmarkMask times a Mask and an Accept for each token of a tool call. A cold call also
// compiles its schema, and so starts with an empty cache.
func BenchmarkMask(b *testing.B) {
	pieces := largePieces()
	var tokens []engine.Token
	for text := toolCall; text != ""; {
		longest := int(text[0])
		for i, piece := range pieces {
			if len(piece) > len(pieces[longest]) && strings.HasPrefix(text, string(piece)) {
				longest = i
			}
		}
		tokens, text = append(tokens, engine.Token(longest)), text[len(pieces[longest]):]
	}
	v, logits := NewVocabulary(pieces, []engine.Token{endToken}), make([]float32, len(pieces))
	var g *Grammar
	for _, cache := range []string{"cold", "warm"} {
		b.Run(cache, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if g == nil || cache == "cold" {
					var err error
					g, err = v.Compile([]byte(toolSchema), "<tool_call>")
					check(b, err)
				}
				m := g.Start()
				for _, token := range tokens {
					check(b, m.Mask(logits))
					check(b, m.Accept(token))
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*len(tokens)), "µs/mask")
			b.ReportMetric(float64(len(tokens)), "masks/op")
		})
	}
}
