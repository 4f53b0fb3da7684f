package synth

import (
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/decodebench/decodebench/internal/gguf"
)

// A filler makes weights of about the size that training leaves, so that activations stay in the
// range where arithmetic runs at its usual speed.
type filler struct {
	source *rand.ChaCha8
	*rand.Rand
}

func newFiller() filler {
	source := rand.NewChaCha8([32]byte{})
	return filler{source, rand.New(source)}
}

func (f filler) write(w io.Writer, t gguf.Tensor) error {
	mean, spread := distribution(t)
	row := make([]byte, t.Type.Bytes(t.Dims[0]))
	size := t.Type.Bytes(t.Type.BlockSize())
	for range t.Values() / t.Dims[0] {
		for at := 0; at < len(row); at += size {
			if t.Type.BlockSize() == 1 {
				putFloat(row[at:], t.Type, mean+f.uniform(spread))
			} else {
				f.block(row[at:at+size], t.Type, spread)
			}
		}
		if _, err := w.Write(row); err != nil {
			return err
		}
	}
	return nil
}

// distribution returns the mean and standard deviation of a tensor's values. No tensor is
// constant, since that would hide an engine's mistakes from a comparison with another.
func distribution(t gguf.Tensor) (mean, spread float32) {
	// Without this gain, attention over thousands of positions would be an even blur.
	const queryGain = 3
	switch {
	case strings.HasSuffix(t.Name, "attn_q_norm.weight"):
		return queryGain, 0.1 * queryGain
	case strings.HasSuffix(t.Name, "attn_q.weight"):
		return 0, float32(queryGain / math.Sqrt(float64(t.Dims[0])))
	case strings.HasSuffix(t.Name, "norm.weight"):
		return 1, 0.1
	case strings.HasSuffix(t.Name, "ssm_a"): // the log of the decay per unit step
		return -0.2, 0.1
	case len(t.Dims) == 1:
		return 0, 0.3
	default:
		return 0, float32(1 / math.Sqrt(float64(t.Dims[0])))
	}
}

// uniform returns a value with mean 0 and the given standard deviation.
func (f filler) uniform(spread float32) float32 { return (2*f.Float32() - 1) * 1.732 * spread }

func putFloat(dst []byte, kind gguf.Type, v float32) {
	switch kind {
	case gguf.F16:
		gguf.PutHalf(dst, v)
	case gguf.BF16:
		binary.LittleEndian.PutUint16(dst, uint16(math.Float32bits(v)>>16))
	default:
		binary.LittleEndian.PutUint32(dst, math.Float32bits(v))
	}
}

// block writes random quants under a scale that gives them the spread. Each divisor is the
// standard deviation of the type's values at scale 1. The scale's random sign centres them.
func (f filler) block(block []byte, kind gguf.Type, spread float32) {
	_, _ = f.source.Read(block) // it never fails
	scale := spread * (0.75 + f.Float32()/2) * float32(1-2*f.IntN(2))
	switch kind {
	case gguf.Q8_0:
		for i, q := range block {
			if q == 0x80 { // no quantiser writes −128, and some kernels rely on that
				block[i] = 0
			}
		}
		gguf.PutHalf(block, scale/74)
	case gguf.Q4_0:
		gguf.PutHalf(block, scale/4.6)
	case gguf.Q5_0:
		gguf.PutHalf(block, scale/9.2)
	case gguf.Q4_K:
		gguf.PutHalf(block, scale/258)
		gguf.PutHalf(block[2:], scale/258*7.5)
	case gguf.Q5_K:
		gguf.PutHalf(block, scale/527)
		gguf.PutHalf(block[2:], scale/527*15.5)
	default:
		gguf.PutHalf(block[len(block)-2:], scale/1366)
	}
}
