package bench

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/decodebench/decodebench/engine"
)

// gramTokens is the length of the runs whose repetition marks a loop.
const gramTokens = 4

// An output is what an engine wrote, in whichever forms it gave.
type output struct {
	ids  []engine.Token
	text []byte
}

func (o *output) add(d engine.Delivery) {
	o.ids, o.text = append(o.ids, d.IDs...), append(o.text, d.Text...)
}

func (o *output) hash() string {
	data := o.text
	if len(o.ids) > 0 {
		data, _ = binary.Append(nil, binary.LittleEndian, o.ids) // the type has a fixed size
	}
	if len(data) == 0 {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// distinctShare returns the share of 4-grams that are distinct, which is low in a loop. Without
// most of the ids, it goes by runs of text that are as long as four tokens.
func (o *output) distinctShare(tokens int) *float64 {
	if 2*len(o.ids) > tokens {
		data, _ := binary.Append(nil, binary.LittleEndian, o.ids)
		return distinctRuns(data, 4*gramTokens, 4)
	}
	return distinctRuns(o.text, max(gramTokens, gramTokens*len(o.text)/max(1, tokens)), 1)
}

func distinctRuns(data []byte, length, stride int) *float64 {
	seen, count := map[string]bool{}, 0
	for start := 0; start+length <= len(data); start += stride {
		seen[string(data[start:start+length])] = true
		count++
	}
	if count == 0 {
		return nil
	}
	return new(float64(len(seen)) / float64(count))
}
