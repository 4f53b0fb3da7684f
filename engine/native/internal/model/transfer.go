package model

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/decodebench/decodebench/engine/native/internal/kernel"
)

// ExportedBytes returns what Export writes for so many tokens.
func (s *Sequence) ExportedBytes(tokens int) int64 {
	return 4*int64(s.Width) + s.RecurrentBytes() + int64(len(s.caches)*tokens)*s.LayerKVBytes(s.options.KVType)
}

// Export writes the state in the order of a saved file, which docs/built-in-engine.md gives.
func (s *Sequence) Export(w io.Writer) (err error) {
	var buffer []byte
	write := func() {
		if err == nil {
			_, err = w.Write(buffer)
		}
	}
	s.eachRun(func(run []float32) {
		buffer = buffer[:0]
		for _, v := range run {
			buffer = binary.LittleEndian.AppendUint32(buffer, math.Float32bits(v))
		}
		write()
	})
	for _, c := range s.caches {
		buffer = make([]byte, c.RowBytes())
		for position := 0; position < s.length && err == nil; position++ {
			c.Export(position, buffer)
			write()
		}
	}
	return err
}

// Import replaces the state by one of so many tokens, which there must be room for. After an error
// the sequence is empty. Recognize should follow.
func (s *Sequence) Import(r io.Reader, tokens int) (err error) {
	s.length, s.kept = tokens, 0
	s.Recognize(nil)
	buffer := make([]byte, 4*max(s.Width, s.StateSize))
	s.eachRun(func(run []float32) {
		if err == nil {
			_, err = io.ReadFull(r, buffer[:4*len(run)])
		}
		for i := range run {
			run[i] = math.Float32frombits(binary.LittleEndian.Uint32(buffer[4*i:]))
		}
	})
	for _, c := range s.caches {
		row := make([]byte, c.RowBytes())
		for position := 0; position < tokens && err == nil; position++ {
			_, err = io.ReadFull(r, row)
			c.Import(position, row)
		}
	}
	if err != nil {
		s.Restore(Snapshot{})
	}
	return err
}

// eachRun visits what eachState does, but the convolution's past by token, and each recurrent
// matrix by rows rather than by panels.
func (s *Sequence) eachRun(visit func([]float32)) {
	s.settle()
	visit(s.lastHidden)
	size := s.StateSize
	for _, r := range s.recurrent {
		for token := range s.ConvKernel - 1 {
			for vector := range s.ConvChannels() / size {
				visit(r.inputs.Row(vector)[token*size:][:size])
			}
		}
		for row := range s.ValueHeads * size {
			matrix := r.states.Row(row / size)
			for first := 0; first < size; first += kernel.Width {
				visit(matrix[first*size+row%size*kernel.Width:][:kernel.Width])
			}
		}
	}
}
