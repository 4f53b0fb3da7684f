package gguf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
)

// Write writes a version 3 file. Tensors need not be in memory: writeData is called for each in
// turn and must write exactly its bytes.
func Write(w io.Writer, metadata Metadata, tensors []Tensor, writeData func(io.Writer, Tensor) error) error {
	header := &encoder{}
	header.WriteString(magic)
	header.put(uint32(3), uint64(len(tensors)), uint64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		header.put(key)
		header.putTagged(metadata[key])
	}
	alignment, offset := metadata.Int("general.alignment", defaultAlignment), 0
	for _, t := range tensors {
		header.put(t.Name, uint32(len(t.Dims)))
		for _, size := range t.Dims {
			header.put(uint64(size))
		}
		header.put(uint32(t.Type), uint64(offset))
		offset += alignUp(t.Type.Bytes(t.Values()), alignment)
	}
	if header.err != nil {
		return header.err
	}
	padding := func(written int) []byte { return make([]byte, alignUp(written, alignment)-written) }
	header.Write(padding(header.Len()))
	if _, err := header.WriteTo(w); err != nil {
		return err
	}
	for _, t := range tensors {
		if err := writeData(w, t); err != nil {
			return err
		}
		if _, err := w.Write(padding(t.Type.Bytes(t.Values()))); err != nil {
			return err
		}
	}
	return nil
}

// An encoder builds a header and keeps its first error.
type encoder struct {
	bytes.Buffer
	err error
}

func (e *encoder) put(values ...any) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			e.put(uint64(len(value)), []byte(value))
		case []string:
			for _, text := range value {
				e.put(text)
			}
		default:
			if err := binary.Write(e, binary.LittleEndian, value); e.err == nil {
				e.err = err
			}
		}
	}
}

func (e *encoder) putTagged(value any) {
	for kind, element := range kinds {
		switch reflect.TypeOf(value) {
		case element:
			e.put(kind, value)
			return
		case reflect.SliceOf(element):
			e.put(uint32(kindArray), kind, uint64(reflect.ValueOf(value).Len()), value)
			return
		}
	}
	e.err = fmt.Errorf("GGUF has no type for %T", value)
}
