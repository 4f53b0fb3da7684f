package gguf

import (
	"math"
	"reflect"
)

// Metadata is a file's key-value pairs. A value is a Go number of the stored width, a bool, a
// string, or a slice of one of those.
type Metadata map[string]any

// Value returns the value at key if it is a T, and otherwise fallback.
func Value[T any](m Metadata, key string, fallback T) T {
	if v, ok := m[key].(T); ok {
		return v
	}
	return fallback
}

// Int returns the integer of any width at key, or fallback if there is none. Values beyond the
// range of an int32 are clamped to it, so that a product of two cannot overflow.
func (m Metadata) Int(key string, fallback int) int {
	switch v := reflect.ValueOf(m[key]); {
	case v.CanInt():
		return int(max(math.MinInt32, min(v.Int(), math.MaxInt32)))
	case v.CanUint():
		return int(min(v.Uint(), math.MaxInt32))
	default:
		return fallback
	}
}

// The numbers that the specification gives to the types of metadata values.
const (
	kindString = 8
	kindArray  = 9
)

var kinds = map[uint32]reflect.Type{
	0: reflect.TypeFor[uint8](), 1: reflect.TypeFor[int8](),
	2: reflect.TypeFor[uint16](), 3: reflect.TypeFor[int16](),
	4: reflect.TypeFor[uint32](), 5: reflect.TypeFor[int32](),
	6: reflect.TypeFor[float32](), 7: reflect.TypeFor[bool](),
	10: reflect.TypeFor[uint64](), 11: reflect.TypeFor[int64](),
	12: reflect.TypeFor[float64](), kindString: reflect.TypeFor[string](),
}
