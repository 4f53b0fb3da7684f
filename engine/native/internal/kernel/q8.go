package kernel

import (
	"encoding/binary"
	"math"

	"github.com/decodebench/decodebench/internal/gguf"
)

// A quantised input block is 32 signed bytes, a float32 scale, and an int32 offset of −128 times
// the bytes' sum.
const inputScale, inputOffset, inputBytes = 32, 36, 40

// A packed weight block holds one Q8_0 block of each of Width rows: their scales, then eight runs
// that give every row four of its bytes. The bytes are stored plus 128, as VNNI wants one side
// unsigned; the input's offset takes that bias out again.
const weightQuants, weightBytes = 2 * Width, 34 * Width

func quantizedBytes(n int) int { return n / 32 * inputBytes }

// QuantizeBlock rounds 32 values to signed bytes and returns the scale that restores them.
func QuantizeBlock(quants []byte, x []float32) (scale float32) {
	most := float32(1e-30)
	for _, v := range x[:32] {
		most = max(most, v, -v)
	}
	scale = most / 127
	for i, v := range x[:32] {
		quants[i] = byte(int32(math.RoundToEven(float64(v / scale))))
	}
	return scale
}

// quantize turns x into input blocks.
func quantize(dst []byte, x []float32) {
	for ; len(x) > 0; dst, x = dst[inputBytes:], x[32:] {
		binary.LittleEndian.PutUint32(dst[inputScale:], math.Float32bits(QuantizeBlock(dst, x)))
		sum := int32(0)
		for _, q := range dst[:32] {
			sum += int32(int8(q))
		}
		binary.LittleEndian.PutUint32(dst[inputOffset:], uint32(-128*sum))
	}
}

// packQ8 writes one row of Q8_0 blocks into its lane of a panel.
func packQ8(panel, row []byte, lane int) {
	for ; len(row) > 0; panel, row = panel[weightBytes:], row[34:] {
		copy(panel[2*lane:], row[:2])
		for quad := range 8 {
			biased := binary.LittleEndian.Uint32(row[2+4*quad:]) ^ 0x80808080
			binary.LittleEndian.PutUint32(panel[weightQuants+4*(quad*Width+lane):], biased)
		}
	}
}

type q8Product func(out []float32, outStride int, in []byte, inStride int, data []byte, blocks int)

// mulQ8 multiplies a quantised input row by a packed panel.
func mulQ8(out []float32, _ int, in []byte, _ int, data []byte, blocks int) {
	var sums [Width]float32
	for b := range blocks {
		var dots [Width]int32
		input := in[b*inputBytes:]
		block := data[b*weightBytes:]
		for quad := range 8 {
			q := input[4*quad:][:4]
			q0, q1, q2, q3 := int32(int8(q[0])), int32(int8(q[1])), int32(int8(q[2])), int32(int8(q[3]))
			w := (*[4 * Width]byte)(block[weightQuants+4*quad*Width:])
			for lane := range Width {
				dots[lane] += q0*int32(w[4*lane]) + q1*int32(w[4*lane+1]) + q2*int32(w[4*lane+2]) + q3*int32(w[4*lane+3])
			}
		}
		scale := math.Float32frombits(binary.LittleEndian.Uint32(input[inputScale:]))
		offset := int32(binary.LittleEndian.Uint32(input[inputOffset:]))
		for lane, dot := range dots {
			sums[lane] += float32(dot+offset) * (scale * gguf.Half(block[2*lane:]))
		}
	}
	copy(out, sums[:])
}
