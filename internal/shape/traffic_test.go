package shape

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/testkit"
)

func TestAPassReadsActiveWeightsAndTheKVThatItSees(t *testing.T) {
	const matrix, perToken = 4 * 64 * 64, 2 * 2 * 2 * 32 // bytes of an F32 matrix, and of one layer's f16 K and V
	for name, c := range map[string]struct {
		architecture string
		header       map[string]any
		more         []string
		tokens       int
		want         int64 // 0 for unknown
	}{
		"tied":                 {want: 5*matrix + 4*1000*perToken},
		"untied":               {more: []string{"output.weight"}, want: 5*matrix + 4*1000*perToken},
		"an MTP block":         {header: map[string]any{"nextn_predict_layers": uint32(1)}, want: 4*matrix + 3*1000*perToken},
		"a quarter of experts": {header: map[string]any{"expert_count": uint32(8), "expert_used_count": uint32(2)}, more: []string{"blk.0.ffn_up_exps.weight"}, want: 5*matrix + matrix/4 + 4*1000*perToken},
		"experts of a draft":   {header: map[string]any{"expert_count": uint32(8), "expert_used_count": uint32(4)}, more: []string{"blk.0.ffn_up_exps.weight"}, tokens: 2, want: 5*matrix + matrix*3/4 + 4*1000*perToken},
		"a family's windows":   {architecture: "gemma2", header: map[string]any{"attention.sliding_window": uint32(100)}, want: 5*matrix + 2*1100*perToken},
		"listed windows": {
			header: map[string]any{"attention.sliding_window": uint32(100), "attention.sliding_window_pattern": []bool{true, true, true, false}},
			want:   5*matrix + 1300*perToken,
		},
		"heads by layer":   {header: map[string]any{"attention.head_count_kv": []int32{2, 0, 0, 1}}, want: 5*matrix + 1500*perToken},
		"unplaced windows": {header: map[string]any{"attention.sliding_window": uint32(100)}},
	} {
		if c.architecture == "" {
			c.architecture = "other"
		}
		header := gguf.Metadata{"general.architecture": c.architecture}
		for _, keys := range []map[string]any{{"block_count": uint32(4), "embedding_length": uint32(64), "attention.head_count": uint32(2)}, c.header} {
			for key, value := range keys {
				header[c.architecture+"."+key] = value
			}
		}
		names := append([]string{"token_embd.weight"}, c.more...)
		for layer := range 4 {
			names = append(names, fmt.Sprintf("blk.%d.attn_output.weight", layer))
		}
		file := fileOf(t, header, names)
		s, err := Read(file.Metadata)
		testkit.Must(t, err)
		got, err := ReadTraffic(file, s).PassBytes(1000, max(1, c.tokens), gguf.F16)
		if (err != nil) != (c.want == 0) || err == nil && got != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, got, err, c.want)
		}
	}
}

func fileOf(t *testing.T, header gguf.Metadata, names []string) *gguf.File {
	var tensors []gguf.Tensor
	for _, name := range names {
		tensors = append(tensors, gguf.Tensor{Name: name, Type: gguf.F32, Dims: []int{64, 64}})
	}
	var data bytes.Buffer
	testkit.Must(t, gguf.Write(&data, header, tensors, func(w io.Writer, _ gguf.Tensor) error {
		_, err := w.Write(make([]byte, 4*64*64))
		return err
	}))
	file, err := gguf.Open(testkit.File(t, "model.gguf", data.String()))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, file.Close()) })
	return file
}
