package kvcache

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/decodebench/decodebench/engine/native/internal/kernel"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
	"github.com/decodebench/decodebench/internal/gguf"
)

const (
	heads, kvHeads, headSize = 6, 2, 64
	// The batch crosses from the second segment into the third.
	position, tokens = 2*Segment - 9, 21
)

func randomRows(seed uint64, n, size int, scale float64) kernel.Rows {
	random, rows := rand.New(rand.NewPCG(seed, 0)), kernel.NewRows(n, size)
	for i := range rows.Data {
		rows.Data[i] = float32(scale * random.NormFloat64())
	}
	return rows
}

// textbook is causal attention in double precision, with nothing rounded.
func textbook(queries, keys, values kernel.Rows) kernel.Rows {
	out := kernel.NewRows(tokens, heads*headSize)
	for token := range tokens {
		for head := range heads {
			shared, total, mixed := head/(heads/kvHeads)*headSize, 0.0, make([]float64, headSize)
			for at := range position + token + 1 {
				score := 0.0
				for d := range headSize {
					score += float64(queries.Row(token)[head*headSize+d] * keys.Row(at)[shared+d])
				}
				total += math.Exp(score)
				for d := range mixed {
					mixed[d] += math.Exp(score) * float64(values.Row(at)[shared+d])
				}
			}
			for d, sum := range mixed {
				out.Row(token)[head*headSize+d] = float32(sum / total)
			}
		}
	}
	return out
}

func filled(kernels *kernel.Set, kind gguf.Type, keys, values kernel.Rows) *Cache {
	cache := New(kind, kvHeads, headSize, position+tokens)
	w := NewWriter(kernels, cache)
	for at := range position + tokens {
		w.Store(cache, at, keys.Row(at), values.Row(at))
	}
	return cache
}

func TestAnExportedRowIsKeysThenValuesAsGGUFStoresThem(t *testing.T) {
	keys, values := randomRows(2, position+tokens, kvHeads*headSize, 1), randomRows(3, position+tokens, kvHeads*headSize, 1)
	for kind, tolerance := range map[gguf.Type]float64{gguf.F16: 0.002, gguf.Q8_0: 0.025} {
		for _, kernels := range kernel.Sets() {
			cache := filled(kernels, kind, keys, values)
			row, got := make([]byte, cache.RowBytes()), make([]float32, 2*kvHeads*headSize)
			for at := range position + tokens {
				cache.Export(at, row)
				kind.Decode(got, row)
				for i, want := range slices.Concat(keys.Row(at), values.Row(at)) {
					if !(math.Abs(float64(got[i]-want)) <= tolerance) {
						t.Fatalf("%v, %s: value %d of position %d is %v, want %v", kind, kernels.Name, i, at, got[i], want)
					}
				}
			}
		}
	}
}

func TestAttentionIsRightAndIgnoresBatchSizeAndThreads(t *testing.T) {
	queries := randomRows(1, tokens, heads*headSize, 0.25)
	keys, values := randomRows(2, position+tokens, kvHeads*headSize, 1), randomRows(3, position+tokens, kvHeads*headSize, 1)
	want := textbook(queries, keys, values)
	for kind, tolerance := range map[gguf.Type]float64{gguf.F16: 0.003, gguf.Q8_0: 0.05} {
		for _, kernels := range kernel.Sets() {
			t.Run(fmt.Sprint(kind, " ", kernels.Name), func(t *testing.T) {
				cache := filled(kernels, kind, keys, values)
				attend := func(batch, threads int) []float32 {
					workers := pool.New(threads)
					defer workers.Close()
					a, out := NewAttender(kernels, workers, heads, kvHeads, headSize, position+tokens, 4), kernel.NewRows(tokens, heads*headSize)
					for first := 0; first < tokens; first += batch {
						a.Attend(out.From(first, 0), queries.From(first, 0), cache, position+first, min(batch, tokens-first))
					}
					return out.Data
				}
				got := attend(tokens, 1)
				for i := range got {
					if !(math.Abs(float64(got[i]-want.Data[i])) <= tolerance) {
						t.Fatalf("value %d is %v, want %v", i, got[i], want.Data[i])
					}
				}
				for _, batch := range []int{1, 2, 4, 9} {
					if !slices.Equal(attend(batch, 3), got) {
						t.Errorf("batches of %d on three threads change the result", batch)
					}
				}
			})
		}
	}
}
