package gguf

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var (
	sampleMetadata = Metadata{
		"text": "é", "byte": uint8(7), "signed": int64(-3), "float": float32(0.5), "flag": true,
		"words": []string{"a", "", "bc"}, "numbers": []int32{1, -2},
	}
	sampleTensors = []Tensor{
		{Name: "vector", Dims: []int{3}, Type: F32, Data: bytes.Repeat([]byte{1}, 12)},
		{Name: "matrix", Dims: []int{32, 2}, Type: Q8_0, Data: bytes.Repeat([]byte{2}, 68)},
	}
)

func encode(t testing.TB, metadata Metadata, tensors []Tensor) []byte {
	var file bytes.Buffer
	if err := Write(&file, metadata, tensors, func(w io.Writer, tensor Tensor) error {
		_, err := w.Write(tensor.Data)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	metadata, tensors, err := Parse(encode(t, sampleMetadata, sampleTensors))
	if err != nil || !reflect.DeepEqual(metadata, sampleMetadata) || !reflect.DeepEqual(tensors, sampleTensors) {
		t.Errorf("got %v, %v, %v", metadata, tensors, err)
	}
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	whole := encode(t, sampleMetadata, sampleTensors)
	for size := range bytes.LastIndexByte(whole, 2) + 1 { // only padding follows
		if _, _, err := Parse(whole[:size]); err == nil {
			t.Fatalf("the first %d of %d bytes were accepted", size, len(whole))
		}
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	firstPart := encode(t, Metadata{"split.count": uint16(2)}, sampleTensors)
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"empty.gguf":                {nil, "it is empty"},
		"page.gguf":                 {[]byte("<html>Not found</html>"), "does not start as a GGUF file does"},
		"future.gguf":               {[]byte("GGUF\x09\x00\x00\x00"), "version 9"},
		"renamed.gguf":              {firstPart, "one part of a split model"},
		"alone-00001-of-00002.gguf": {firstPart, "alone-00002-of-00002.gguf does not exist"},
		"twice.gguf":                {encode(t, nil, []Tensor{sampleTensors[0], sampleTensors[0]}), "appears twice"},
	} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, c.content, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(encode(f, sampleMetadata, sampleTensors))
	f.Add(encode(f, Metadata{"general.alignment": uint32(8)}, sampleTensors[1:]))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, tensors, err := Parse(data)
		if err != nil {
			return
		}
		for _, tensor := range tensors {
			if len(tensor.Data) != tensor.Type.Bytes(tensor.Values()) {
				t.Fatalf("tensor %v of type %v has %d bytes", tensor.Dims, tensor.Type, len(tensor.Data))
			}
			if tensor.Type.Decodable() {
				tensor.Type.Decode(make([]float32, tensor.Values()), tensor.Data)
			}
		}
	})
}
