package grammar

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A sample is a schema and a compact document that its grammar must accept.
type sample struct{ schema, document string }

var characters = []string{"a", "b", " ", "é", "語", "😀", `\n`, `\"`, `\\`, `\u00e9`, `\ud83d\uDE00`, "}", ","}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomSample draws a schema that may refer to #/$defs/small.
func randomSample(r *rand.Rand, depth int) sample {
	kind := r.IntN(8)
	if depth > 0 && r.IntN(4) > 0 {
		kind = 8 + r.IntN(4)
	}
	switch kind {
	case 0:
		return sample{`{"type":["null","boolean","integer"],"title":"t"}`, pick(r, "null", "true", "-12", "0")}
	case 1:
		return sample{`{"type":"number"}`, pick(r, "0", "-0.5", "12e-3", "1.25E+10")}
	case 2:
		scale := pick(r, int64(12), 3000, 1e15)
		low, width := r.Int64N(2*scale)-scale, r.Int64N(scale)
		return sample{fmt.Sprintf(`{"type":"integer","minimum":%d,"maximum":%d}`, low, low+width), fmt.Sprint(low + r.Int64N(width+1))}
	case 3, 4:
		n, text := pick(r, 0, 1, 2, 5, 45), ""
		for range n {
			text += pick(r, characters...)
		}
		return sample{fmt.Sprintf(`{"type":"string","minLength":%d,"maxLength":%d}`, r.IntN(n+1), n+r.IntN(2)), `"` + text + `"`}
	case 5:
		return sample{`{"enum":["a","ab","\u00e9<\"",1,12,null,{"b":[1],"a":2}]}`, pick(r, `"ab"`, `"é<\""`, "1", "12", `{"b":[1],"a":2}`)}
	case 6:
		return sample{pick(r, "{}", "true"), pick(r, `[[],{"k":[1.5,"x"]}]`, "7", `""`)}
	case 7:
		return sample{`{"$ref":"#/$defs/small"}`, "3"}
	case 8:
		item, n := randomSample(r, depth-1), r.IntN(3)
		return sample{fmt.Sprintf(`{"type":"array","items":%s,"minItems":%d,"maxItems":%d}`, item.schema, r.IntN(n+1), n+r.IntN(2)),
			"[" + strings.TrimSuffix(strings.Repeat(item.document+",", n), ",") + "]"}
	case 9:
		a, b := randomSample(r, depth-1), randomSample(r, depth-1)
		return sample{`{"anyOf":[` + a.schema + "," + b.schema + "]}", pick(r, a, b).document}
	}
	var properties, required, members []string
	for _, key := range []string{"ab", "a", `é"`, ""}[:r.IntN(5)] {
		key, value, use := strconv.Quote(key), randomSample(r, depth-1), r.IntN(3)
		properties = append(properties, key+":"+value.schema)
		if use > 0 {
			members = append(members, key+":"+value.document)
		}
		if use > 1 {
			required = append(required, key)
		}
	}
	return sample{fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(required, ",")), "{" + strings.Join(members, ",") + "}"}
}

func randomRoot(r *rand.Rand) sample {
	s := randomSample(r, r.IntN(4))
	s.schema = `{"$defs":{"small":{"type":"integer","exclusiveMinimum":0,"maximum":3.5}},"anyOf":[` + s.schema + "]}"
	return s
}

// smallPieces has every byte as its own token, then an end and a control token, then runs of
// fragments that cross the boundaries of JSON and of UTF-8.
func smallPieces() [][]byte {
	var pieces [][]byte
	for c := range 256 {
		pieces = append(pieces, []byte{byte(c)})
	}
	pieces = append(pieces, []byte("</s>"), nil, []byte("a"), []byte(strings.Repeat("a", 32)), []byte(strings.Repeat("b", 33)+`"`))
	fragments := append(strings.Fields(`" " " ": ", {" "} [ ] { } : - 0 1 25 . e \ \u d8 dc true null ab ab <t> <t t> >`), "\n", "\xe8\xaa", "\x9e", "\xed\xa0")
	fragments = append(fragments, characters...)
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var piece []byte
		for range 1 + r.IntN(4) {
			piece = append(piece, pick(r, fragments...)...)
		}
		pieces = append(pieces, piece)
	}
	return pieces
}
