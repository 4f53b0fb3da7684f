package main

func (p *program) deltaStep() {
	p.function("deltaStep", "(next, state, out, q, k, v []float32, decay, beta float32)", func(f *function) {
		decay, beta, key, query := f.broadcast("decay"), f.broadcast("beta"), f.vector(), f.vector()
		deltas, sums, cells := f.vectors(perPanel), f.vectors(perPanel), f.vectors(perPanel)
		next, state, out, v := f.pointer("next"), f.pointer("state"), f.pointer("out"), f.pointer("v")
		f.loop("panel", f.length("v"), panelWidth, func() {
			f.emit("// What the state recalls for this key, and the correction towards v.")
			row, k := f.copyOf(state), f.pointer("k")
			f.zero(sums...)
			f.loop("recall", f.length("k"), 1, func() {
				f.loadNext(k, key)
				f.load(row, 0, cells...)
				for i, cell := range cells {
					f.do(fmlaByFirst, sums[i], cell, key)
				}
				f.advance(4*panelWidth, row)
			})
			f.load(v, 0, deltas...)
			for i, delta := range deltas {
				f.do(fmls, delta, sums[i], decay)
				f.do(fmul, delta, delta, beta)
			}

			f.emit("// Decay, write the correction, and read with the query.")
			q, k := f.pointer("q"), f.pointer("k")
			f.zero(sums...)
			f.loop("update", f.length("k"), 1, func() {
				f.loadNext(k, key)
				f.loadNext(q, query)
				f.load(state, 0, cells...)
				for i, cell := range cells {
					f.do(fmul, cell, cell, decay)
					f.do(fmlaByFirst, cell, deltas[i], key)
					f.do(fmlaByFirst, sums[i], cell, query)
				}
				f.store(next, 0, cells...)
				f.advance(4*panelWidth, state, next)
			})
			f.store(out, 0, sums...)
			f.advance(4*panelWidth, out, v)
		})
	})
}
