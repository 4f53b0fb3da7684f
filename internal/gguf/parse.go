package gguf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
)

// Limits on a header, far above any real model's. They bound what a corrupt count can allocate.
const (
	maxEntries = 1 << 16 // metadata keys, and tensors
	maxItems   = 1 << 23 // array items in all
	maxValues  = 1 << 40 // in one tensor
	maxRank    = 4
)

const (
	magic            = "GGUF"
	defaultAlignment = 32
)

var errCut = errors.New("the file ends inside its header")

// A Tensor is a named array.
type Tensor struct {
	Name string
	Dims []int // the fastest-varying first
	Type Type
	Data []byte // nil for a type whose size is unknown
}

// Values returns the number of values in t.
func (t Tensor) Values() int {
	n := 1
	for _, d := range t.Dims {
		n *= d
	}
	return n
}

// A parser consumes rest. After its first error every read returns zeros.
type parser struct {
	rest  []byte
	items uint64
	err   error
}

// Parse reads one GGUF file. The tensors' data alias data.
func Parse(data []byte) (Metadata, []Tensor, error) {
	if len(data) < len(magic) || string(data[:len(magic)]) != magic {
		return nil, nil, errors.New("it does not start as a GGUF file does")
	}
	p := &parser{rest: data[len(magic):]}
	if version := p.uint32(); bits.ReverseBytes32(version) == 3 {
		p.fail("it is big-endian, and only little-endian files are read")
	} else if version != 2 && version != 3 {
		p.fail("it is GGUF version %d, and only versions 2 and 3 are read", version)
	}
	tensorCount, keyCount := p.count(maxEntries), p.count(maxEntries)
	metadata := Metadata{}
	for i := 0; i < keyCount && p.err == nil; i++ {
		key := p.string()
		metadata[key] = p.value(p.uint32())
	}
	var tensors []Tensor
	var offsets []uint64
	for i := 0; i < tensorCount && p.err == nil; i++ {
		tensors = append(tensors, p.tensor())
		offsets = append(offsets, p.uint64())
	}
	alignment := metadata.Int("general.alignment", defaultAlignment)
	if alignment <= 0 || alignment&(alignment-1) != 0 {
		p.fail("its alignment, %d, is not a power of two", alignment)
	}
	if p.err != nil {
		return nil, nil, p.err
	}
	body := data[min(len(data), alignUp(len(data)-len(p.rest), alignment)):]
	for i := range tensors {
		t, offset := &tensors[i], offsets[i]
		size := t.Type.Bytes(t.Values())
		if offset > uint64(len(body)) || size > len(body)-int(offset) {
			return nil, nil, fmt.Errorf("the file ends before tensor %q does", t.Name)
		}
		if size > 0 {
			t.Data = body[offset:][:size:size]
		}
	}
	return metadata, tensors, nil
}

func alignUp(n, alignment int) int { return (n + alignment - 1) / alignment * alignment }

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

// take returns the next n bytes, or nil after an error.
func (p *parser) take(n uint64) []byte {
	if p.err == nil && n > uint64(len(p.rest)) {
		p.err = errCut
	}
	if p.err != nil {
		return nil
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

func (p *parser) uint32() uint32 {
	var b [4]byte
	copy(b[:], p.take(4))
	return binary.LittleEndian.Uint32(b[:])
}

func (p *parser) uint64() uint64 { return uint64(p.uint32()) | uint64(p.uint32())<<32 }
func (p *parser) string() string { return string(p.take(p.uint64())) }

// count reads how many things follow. Each takes a byte at least.
func (p *parser) count(limit uint64) int {
	n := p.uint64()
	if n > limit {
		p.fail("its header claims %d entries where the limit is %d", n, limit)
	} else if n > uint64(len(p.rest)) {
		p.fail("%w", errCut)
	}
	if p.err != nil {
		return 0
	}
	return int(n)
}

func (p *parser) value(kind uint32) any {
	if kind != kindArray {
		if one := p.values(kind, 1); one.IsValid() {
			return one.Index(0).Interface()
		}
		return nil
	}
	kind = p.uint32()
	n := p.count(maxItems - p.items)
	p.items += uint64(n)
	if all := p.values(kind, n); all.IsValid() {
		return all.Interface()
	}
	return nil
}

// values reads a slice of n values. It returns the zero Value for an unknown kind.
func (p *parser) values(kind uint32, n int) reflect.Value {
	element, ok := kinds[kind]
	if !ok {
		p.fail("its header has a value of unknown type %d", kind)
		return reflect.Value{}
	}
	slice := reflect.MakeSlice(reflect.SliceOf(element), n, n)
	if texts, ok := slice.Interface().([]string); ok {
		for i := range texts {
			texts[i] = p.string()
		}
	} else if _, err := binary.Decode(p.take(uint64(n)*uint64(element.Size())), binary.LittleEndian, slice.Interface()); err != nil {
		p.fail("%w", errCut)
	}
	return slice
}

func (p *parser) tensor() Tensor {
	t := Tensor{Name: p.string()}
	rank := p.uint32()
	if rank == 0 || rank > maxRank {
		p.fail("tensor %q has %d dimensions", t.Name, rank)
	}
	for values := uint64(1); len(t.Dims) < int(rank) && p.err == nil; {
		size := p.uint64()
		if size == 0 || size > maxValues/values {
			p.fail("tensor %q has a dimension of %d", t.Name, size)
		}
		values *= size
		t.Dims = append(t.Dims, int(size))
	}
	t.Type = Type(p.uint32())
	if p.err == nil && t.Dims[0]%t.Type.BlockSize() != 0 {
		p.fail("the rows of tensor %q are not whole blocks of %s", t.Name, t.Type)
	}
	return t
}
