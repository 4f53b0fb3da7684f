package grammar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
)

// outcome feeds text a byte at a time, and says where that leaves the reply.
func outcome(g *Grammar, text string) string {
	m := g.Start()
	for _, c := range []byte(text) {
		if m.Accept(engine.Token(c)) != nil {
			return "refused"
		}
	}
	switch {
	case m.Done():
		return "done"
	case m.Accept(controlToken) == nil:
		return "free"
	case m.Accept(endToken) == nil:
		return "may end"
	}
	return "open"
}

func TestWhatASchemaAllows(t *testing.T) {
	const pair = `{"properties":{"b":{"type":"null"},"x":false,"a":{"const":1}},"required":["a"]}`
	sixteen := strings.Repeat("1", 16)
	for _, c := range []struct{ schema, trigger, want, texts string }{
		{pair, "", "done", "{\"a\":1}|\n{ \"b\" : null ,\n\"a\": 1\n}"},
		{pair, "", "refused", `{}|{"b":null}|{"a":1,|{"x|{"c|  |{  |{"a":1} |1`},
		{`{"required":["k"],"additionalProperties":{"type":"null"}}`, "", "done", `{"k":null}`},
		{`{"type":"string"}`, "", "refused", "\"\n|\"\xc0|\"\xed\xa0|\"\xf4\x90|\"\xe0\x9f|\"\xc3\"|" + `"\x|"\udc|"\ud800"|"\ud800\u0`},
		{`{"minLength":2,"maxLength":2}`, "", "done", `"😀é"|"\ud83d\ude00\n"`},
		{`{"minLength":2,"maxLength":2}`, "", "refused", `"😀"|"abc|"\ud83d\ude00"`},
		{`{"type":"number"}`, "", "may end", "0|-1.5|1e5|" + sixteen},
		{`{"type":"number"}`, "", "open", "| |-|1.|1e+"},
		{`{"type":"number"}`, "", "refused", "01|+1|1 |1e100|1" + sixteen + "|0.1" + sixteen},
		{`{"type":"integer"}`, "", "done", "0|" + sixteen},
		{`{"type":"string","enum":["a",1]}`, "", "refused", "1"},
		{"\ufeff{}\r\n", "", "done", "[[[[]]]]"},
		{"{}", "", "refused", "[[[[["},
		{"{}", "aab", "free", "|aa|abab{{"},
		{"{}", "aab", "open", "aab|aaab[|xaab\n"},
		{"{}", "aab", "refused", "aaba"},
	} {
		g := compile(t, c.schema, c.trigger)
		for text := range strings.SplitSeq(c.texts, "|") {
			if got := outcome(g, text); got != c.want {
				t.Errorf("%s after %q is %s, want %s", c.schema, text, got, c.want)
			}
		}
	}
}

func TestIntegersKeepWithinTheirBounds(t *testing.T) {
	for bounds, want := range map[string][2]int{
		`"minimum":-127.5,"maximum":1e3`:                  {-127, 1000},
		`"exclusiveMinimum":18,"exclusiveMaximum":432`:    {19, 431},
		`"exclusiveMinimum":-1e300,"exclusiveMaximum":-9`: {-1100, -10},
	} {
		g := compile(t, `{"type":"integer",`+bounds+`}`, "")
		for n := -1100; n <= 1100; n++ {
			if got := outcome(g, fmt.Sprint(n)); (got == "done" || got == "may end") != (n >= want[0] && n <= want[1]) {
				t.Fatalf("%s after %d is %s", bounds, n, got)
			}
		}
	}
}

func TestATriggerMayEndInsideAToken(t *testing.T) {
	pieces := [][]byte{[]byte("<t"), []byte(">n"), []byte(">x"), []byte("a<t>x"), []byte("ull"), nil, nil}
	g, err := NewVocabulary(pieces, []engine.Token{6}).Compile([]byte(`{"type":"null"}`), "<t>")
	check(t, err)
	m := g.Start()
	for _, step := range []struct {
		allowed []engine.Token
		token   engine.Token
	}{{[]engine.Token{0, 1, 2, 4, 5, 6}, 0}, {[]engine.Token{0, 1, 4, 5, 6}, 1}, {[]engine.Token{4}, 4}, {[]engine.Token{6}, 6}} {
		if got := unmasked(t, m); !slices.Equal(got, step.allowed) {
			t.Fatalf("before token %d it allows %v, want %v", step.token, got, step.allowed)
		}
		check(t, m.Accept(step.token))
	}
}

func TestBadSchemasAreRefusedByName(t *testing.T) {
	doubling, chain := `"0":{}`, `"0":{}`
	for i := range 70 {
		doubling += fmt.Sprintf(`,"%d":{"anyOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i+1, i)
		chain += fmt.Sprintf(`,"%d":{"$ref":"#/$defs/%d"}`, i+1, i)
	}
	for _, c := range []struct {
		schema, want string
		unsupported  bool
	}{
		{`{"properties":{"a":{"pattern":"x"}}}`, `"pattern", which the schema has at #/properties/a`, true},
		{`{"uniqueItems":true}`, `"uniqueItems"`, true},
		{`{"type":"number","minimum":0}`, `"minimum"`, true},
		{`{"enum":["a"],"maxLength":0}`, `"maxLength" beside "enum"`, true},
		{`{"items":[{}]}`, `"items"`, true},
		{`{"items":{"$ref":"#"}}`, "recursive", true},
		{`{"$ref":"other.json"}`, `"$ref"`, true},
		{`{"$ref":"#/$defs/a"}`, "#/$defs/a", false},
		{``, "not JSON", false},
		{`{} {}`, "not JSON", false},
		{"\"\xff\"", "not UTF-8", false},
		{`[]`, "must be an object", false},
		{`{"type":"text"}`, `"type"`, false},
		{`{"type":"null","type":"null"}`, "twice", false},
		{`{"maxLength":-1}`, `"maxLength"`, false},
		{`{"type":"integer","maximum":1e999999}`, `"maximum"`, false},
		{`{"required":[1]}`, `"required"`, false},
		{`{"enum":[]}`, `"enum"`, false},
		{`{"minItems":2,"maxItems":1}`, "no value", false},
		{`{"required":["a"],"additionalProperties":false}`, "no value", false},
		{strings.Repeat(" ", maxSchemaBytes) + "{}", "bytes", false},
		{strings.Repeat("[", 100) + strings.Repeat("]", 100), "deep", false},
		{`{"$ref":"#/$defs/70","$defs":{` + chain + "}}", "deep", false},
		{`{"$ref":"#/$defs/30","$defs":{` + doubling + "}}", "parts", false},
	} {
		_, err := small.Compile([]byte(c.schema), "")
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, errors.ErrUnsupported) != c.unsupported {
			t.Errorf("%.60s: got %v, want %s", c.schema, err, c.want)
		}
	}
}

func TestMatcherErrors(t *testing.T) {
	g, err := NewVocabulary([][]byte{[]byte("n")}, nil).Compile([]byte(`{"type":"null"}`), "")
	check(t, err)
	m, logits := g.Start(), []float32{1, 2}
	if m.Accept(-1) == nil || m.Accept(1) == nil || m.Mask(nil) == nil {
		t.Error("a token outside the vocabulary, or too few logits, gave no error")
	}
	check(t, m.Mask(logits))
	check(t, m.Accept(0))
	if m.Mask(logits) == nil || !slices.Equal(logits, []float32{1, 2}) {
		t.Errorf("a vocabulary that cannot go on gave no error, or the logits became %v", logits)
	}
}

func TestTheCacheIsBoundedAndAWarmOneAllocatesNothing(t *testing.T) {
	g, logits := compile(t, `{"maxLength":100000}`, "<t>"), make([]float32, small.size())
	write := func(text []byte) {
		m := g.Start()
		for _, c := range text {
			check(t, m.Mask(logits))
			check(t, m.Accept(engine.Token(c)))
		}
	}
	text := []byte(`a<t>"some\ntext"`)
	if n := testing.AllocsPerRun(3, func() { write(text) }); n != 0 {
		t.Errorf("a warm reply allocates %v times", n)
	}
	g.limit = 1 << 20
	write([]byte(`<t>"` + strings.Repeat("a", 3000)))
	if n := len(g.states); n*stateBytes > 2*g.limit {
		t.Errorf("the cache holds %d states", n)
	}
}
