package main

// The layout of a quantised input block; see input.go in package kernel.
const blockValues, inputScale, inputSums, inputBytes = 32, 32, 36, 40

func (p *program) quantize() {
	p.function("quantize", "(dst []byte, x []float32, span int)", func(f *function) {
		values, most, smallest, largestQuant := f.vectors(perPanel), f.vectors(4), f.float(1e-30), f.float(127)
		dst, src, left, span := f.pointer("dst"), f.pointer("x"), f.copyOf(f.length("x")), f.copyOf(f.parameter("span"))
		f.body.WriteString("span:\n")
		for _, v := range most {
			f.move(v, smallest)
		}
		scan := f.copyOf(src)
		f.loop("largest", span, blockValues, func() {
			f.load(scan, 0, values...)
			for i, v := range values {
				f.do(fabs, v, v)
				f.do(fmax, most[i%4], most[i%4], v)
			}
			f.advance(4*blockValues, scan)
		})
		scale := f.reduce(fmax, fmaxp, most)
		f.do(fdiv, scale, scale, largestQuant)
		f.loop("block", span, blockValues, func() {
			f.load(src, 0, values...)
			for _, v := range values {
				f.do(fdiv, v, v, scale)
				f.do(toNearest, v, v)
			}
			for i := range 4 {
				f.do(evenShorts, values[i], values[2*i], values[2*i+1])
			}
			for i := range 2 {
				f.do(evenBytes, values[i], values[2*i], values[2*i+1])
			}
			f.store(dst, 0, values[:2]...)
			for _, v := range values[:2] {
				f.do(sumBytes, v, v)
			}
			f.do(zipShorts, values[0], values[0], values[1])
			f.emit("FMOVS F%d, %d(%v)", scale, inputScale, dst)
			f.emit("FMOVS F%d, %d(%v)", values[0], inputSums, dst)
			f.advance(4*blockValues, src)
			f.advance(inputBytes, dst)
		})
		f.emit("SUBS %v, %v", span, left)
		f.emit("BGT span")
	})
}
