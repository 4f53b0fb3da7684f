package main

import "math"

// each loads n vectors at a time from the named slices, whose length is the first one's, and runs
// body on each column of them. It stores the first slice's vectors in the one that dst names, if any.
func (f *function) each(n int, dst string, names []string, body func(i int, v []vector)) {
	values, pointers := f.tile(len(names), n), make([]register, len(names))
	for i, name := range names {
		pointers[i] = f.pointer(name)
	}
	if dst != "" {
		pointers = append(pointers, f.pointer(dst))
	}
	f.loop("next", f.length(names[0]), n*lanes, func() {
		for i := range names {
			f.load(pointers[i], 0, values[i]...)
		}
		for i := range n {
			var column []vector
			for _, row := range values {
				column = append(column, row[i])
			}
			body(i, column)
		}
		if dst != "" {
			f.store(pointers[len(names)], 0, values[0]...)
		}
		f.advance(n*vectorBytes, pointers...)
	})
}

func (f *function) result(v vector) { f.emit("FMOVS F%d, %s", v, f.parameter("ret")) }

func (p *program) elementwise() {
	p.function("sumSquares", "(x []float32) float32", func(f *function) {
		sums := f.vectors(perPanel)
		f.zero(sums...)
		f.each(perPanel, "", []string{"x"}, func(i int, v []vector) { f.do(fmla, sums[i], v[0], v[0]) })
		f.result(f.reduce(fadd, faddp, sums))
	})
	p.function("largest", "(x []float32) float32", func(f *function) {
		most := f.vectors(perPanel)
		f.load(f.pointer("x"), 0, most...)
		f.each(perPanel, "", []string{"x"}, func(i int, v []vector) { f.do(fmax, most[i], most[i], v[0]) })
		f.result(f.reduce(fmax, fmaxp, most))
	})
	p.function("mul", "(dst, x, y []float32, scale float32)", func(f *function) {
		scale := f.broadcast("scale")
		f.each(4, "dst", []string{"x", "y"}, func(_ int, v []vector) {
			f.do(fmul, v[0], v[0], scale)
			f.do(fmul, v[0], v[0], v[1])
		})
	})
	p.function("mulAdd", "(dst, x, y []float32)", func(f *function) {
		f.each(4, "dst", []string{"dst", "x", "y"}, func(_ int, v []vector) { f.do(fmla, v...) })
	})
	p.function("blend", "(dst, x []float32, keep, add float32)", func(f *function) {
		keep, add := f.broadcast("keep"), f.broadcast("add")
		f.each(4, "dst", []string{"dst", "x"}, func(_ int, v []vector) {
			f.do(fmul, v[0], v[0], keep)
			f.do(fmla, v[0], v[1], add)
		})
	})
	p.function("narrow", "(dst []byte, x []float32)", func(f *function) {
		high, low, halves, dst := f.float(65504), f.float(-65504), f.vectors(2), f.pointer("dst")
		f.each(4, "", []string{"x"}, func(i int, v []vector) {
			f.do(fmin, v[0], v[0], high)
			f.do(fmax, v[0], v[0], low)
			f.do(toHalves[i%2], halves[i/2], v[0])
			if i == 3 {
				f.store(dst, 0, halves...)
				f.advance(2*vectorBytes, dst)
			}
		})
	})
}

func (p *program) exponentials() {
	p.function("gate", "(dst, x, by []float32)", func(f *function) {
		exp, one := f.exp()
		f.each(2, "dst", []string{"x", "by"}, func(_ int, v []vector) {
			f.do(fneg, v[1], v[1])
			exp(v[1])
			f.do(fadd, v[1], v[1], one)
			f.do(fdiv, v[0], v[0], v[1])
		})
	})
	p.function("exp", "(x []float32, shift, scale float32) float32", func(f *function) {
		shift, scale, sums := f.broadcast("shift"), f.broadcast("scale"), f.vectors(2)
		exp, _ := f.exp()
		f.zero(sums...)
		f.each(2, "x", []string{"x"}, func(i int, v []vector) {
			f.do(fsub, v[0], v[0], shift)
			f.do(fmul, v[0], v[0], scale)
			exp(v[0])
			f.do(fadd, sums[i], sums[i], v[0])
		})
		f.result(f.reduce(fadd, faddp, sums))
	})
}

// exp loads constants, and returns what replaces v by e^v, as 2^n times a Taylor polynomial of the
// remainder. At the lower clamp n is -127, whose bit pattern is 0, so that e^-Inf is exactly 0.
func (f *function) exp() (exp func(v vector), one vector) {
	const ln2High = 0.693359375 // few bits, so that its product with n is exact
	low, high, log2E := f.float(-88), f.float(88), f.float(math.Log2E)
	ln2, one := []vector{f.float(ln2High), f.float(math.Ln2 - ln2High)}, f.float(1)
	terms := []vector{f.float(1.0 / 720), f.float(1.0 / 120), f.float(1.0 / 24), f.float(1.0 / 6), f.float(1.0 / 2), one, one}
	n, spare := f.vector(), f.vectors(2)
	return func(v vector) {
		f.do(fmax, v, v, low)
		f.do(fmin, v, v, high)
		f.do(fmul, n, v, log2E)
		f.do(toNearest, n, n)
		f.do(toFloat, spare[0], n)
		for _, part := range ln2 {
			f.do(fmls, v, spare[0], part)
		}
		sum := terms[0]
		for i, term := range terms[1:] {
			f.move(spare[i%2], term)
			f.do(fmla, spare[i%2], sum, v)
			sum = spare[i%2]
		}
		f.do(toExponent, n, n)
		f.do(add, n, n, one) // whose bits are the exponent's bias
		f.do(fmul, v, sum, n)
	}, one
}
