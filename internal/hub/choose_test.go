package hub

import (
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	const usual = "m-Q4_K.gguf m-Q4_K_M.gguf m-BF16.gguf m.f16.gguf m-UD-Q4_K_XL.gguf m-IQ4_XS.gguf m-Q8_0.gguf mmproj-F16.gguf README.md"
	for _, c := range []struct{ files, quant, name, first, err string }{
		{files: usual, quant: "q4_k", name: "Q4_K", first: "m-Q4_K.gguf"},
		{files: usual, quant: "F16", name: "F16", first: "m.f16.gguf"},
		{files: usual, quant: "ud-q4_k_xl", name: "UD-Q4_K_XL", first: "m-UD-Q4_K_XL.gguf"},
		{files: usual, quant: "Q4_K_XL", name: "UD-Q4_K_XL", first: "m-UD-Q4_K_XL.gguf"},
		{files: usual, quant: "m-BF16.gguf", name: "BF16", first: "m-BF16.gguf"},
		{files: usual, name: "Q8_0", first: "m-Q8_0.gguf"},
		{files: usual, quant: "Q4_XS", err: "BF16, F16, IQ4_XS, Q4_K, Q4_K_M, Q8_0, UD-Q4_K_XL"},
		{files: usual, quant: "mmproj-F16.gguf", err: "no model"},
		{files: "m-Q4_K_M.gguf", quant: "Q4_K", err: "one of Q4_K_M"},
		{files: "m-BF16.gguf mmproj-F16.gguf", quant: "F16", err: "one of BF16"},
		{files: "m-UD-Q4_K_M.gguf m-Q4_K_M.gguf", name: "Q4_K_M", first: "m-Q4_K_M.gguf"},
		{files: "m-Q2_K.gguf m-Q6_K.gguf", err: "add :QUANT, one of Q2_K, Q6_K"},
		{files: "m.gguf m.mmproj-Q8_0.gguf imatrix_m.gguf m-BF16-imatrix.gguf m-Q8_0.imatrix.gguf", name: "m.gguf", first: "m.gguf"},
		{files: "m-Q2_K-imatrix.gguf", name: "Q2_K", first: "m-Q2_K-imatrix.gguf"},
		{files: "m-bf16_q4_0_4_4_imat.gguf", name: "Q4_0_4_4", first: "m-bf16_q4_0_4_4_imat.gguf"},
		{files: "m-MXFP4_MOE.gguf seq2seq.gguf", quant: "mxfp4_moe", name: "MXFP4_MOE", first: "m-MXFP4_MOE.gguf"},
		{files: "Q5_K_S/m.gguf Q6_K/m.gguf", quant: "Q6_K", name: "Q6_K", first: "Q6_K/m.gguf"},
		{files: "a-Q8_0.gguf x/b-Q8_0.gguf c-Q4_K_M.gguf", err: "one of a-Q8_0.gguf, x/b-Q8_0.gguf"},
		{files: "a-Q8_0.gguf x/b-Q8_0.gguf", quant: "b-Q8_0.gguf", name: "x/b-Q8_0.gguf", first: "x/b-Q8_0.gguf"},
		{files: "m-F32-00002-of-00002.gguf m-F32-00001-of-00002.gguf", quant: "m-F32-00002-of-00002.gguf", name: "F32", first: "m-F32-00001-of-00002.gguf"},
		{files: "m-00001-of-00002.gguf m-00003-of-00002.gguf", err: "only 1 of the 2 parts"},
		{files: "model.safetensors mmproj-F16.gguf", err: "no GGUF model"},
	} {
		t.Run(c.quant+" in "+c.files, func(t *testing.T) {
			var files []file
			for name := range strings.FieldsSeq(c.files) {
				files = append(files, file{name: name})
			}
			all := group(files)
			v, err := all.choose(c.quant)
			if c.err != "" {
				checkError(t, err, c.err)
				return
			}
			must(t, err)
			if all.name(v) != c.name || v.parts[0].name != c.first {
				t.Errorf("chose %s in %s, want %s in %s", all.name(v), v.parts[0].name, c.name, c.first)
			}
			if again, err := all.choose(c.name); err != nil || again.parts[0].name != c.first {
				t.Errorf("the resolved name chooses %v, %v", again, err)
			}
		})
	}
}

func TestBadSpec(t *testing.T) {
	for _, spec := range []string{
		"a/b", "hf:", "hf:a", "hf:a/b/c", "hf:a/b:", "hf:../b", "hf:a/..", "hf:a--b/c", "hf:a/b\n", `hf:a/b\c`, "hf:https://hub.invalid/a/b?SECRET",
	} {
		_, _, err := parseSpec(spec)
		checkError(t, err, "hf:OWNER/REPO")
	}
}
