package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"
)

type (
	vector   int // V0 to V31
	register int // R0 to R25
)

// temporary is never taken: it holds a value only for the next few instructions.
const temporary register = 0

func (r register) String() string { return fmt.Sprintf("R%d", int(r)) }

// A function is being written. It takes each register once, and never gives one back.
type function struct {
	body       bytes.Buffer
	parameters map[string]int // their offsets
	frame      int            // bytes of stack
	nextVector vector
	taken      register
}

// function emits a function of slices, ints and float32s, which may return a float32.
func (p *program) function(name, signature string, body func(f *function)) {
	f, size := &function{parameters: map[string]int{}}, 0
	list, result, _ := strings.Cut(signature[1:], ")")
	var names []string
	for parameter := range strings.SplitSeq(list, ", ") {
		name, kind, typed := strings.Cut(parameter, " ")
		if names = append(names, name); !typed {
			continue
		}
		width := map[string]int{"[]byte": 24, "[]float32": 24, "int": 8, "float32": 4}[kind]
		for _, name := range names {
			f.parameters[name] = roundUp(size, min(width, 8))
			size = f.parameters[name] + width
		}
		names = nil
	}
	if result != "" {
		f.parameters["ret"] = roundUp(size, 8)
		size = f.parameters["ret"] + 4
	}
	body(f)
	fmt.Fprintf(&p.stubs, "\n//go:noescape\nfunc %sNEON%s\n", name, signature)
	fmt.Fprintf(&p.assembly, "\n// func %[1]sNEON%[2]s\nTEXT ·%[1]sNEON(SB), $%[3]d-%[4]d\n%[5]s\tRET\n", name, signature, f.frame, size, &f.body)
}

func roundUp(n, to int) int { return (n + to - 1) / to * to }

// emit writes a line of Go assembly.
func (f *function) emit(format string, operands ...any) {
	fmt.Fprintf(&f.body, "\t"+format+"\n", operands...)
}

func (f *function) vector() vector {
	if f.nextVector == 32 {
		panic("out of vector registers")
	}
	f.nextVector++
	return f.nextVector - 1
}

func (f *function) vectors(n int) []vector {
	all := make([]vector, n)
	for i := range all {
		all[i] = f.vector()
	}
	return all
}

// tile takes n vectors for each row.
func (f *function) tile(rows, n int) [][]vector {
	all := make([][]vector, rows)
	for row := range all {
		all[row] = f.vectors(n)
	}
	return all
}

// register takes one that neither the linker, the platform nor the runtime has reserved.
func (f *function) register() register {
	switch f.taken++; f.taken {
	case 16:
		f.taken = 19
	case 26:
		panic("out of registers")
	}
	return f.taken
}

func (f *function) parameter(name string) string {
	return fmt.Sprintf("%s+%d(FP)", name, f.parameters[name])
}

func (f *function) base(name string) string {
	return fmt.Sprintf("%s_base+%d(FP)", name, f.parameters[name])
}

func (f *function) length(name string) string {
	return fmt.Sprintf("%s_len+%d(FP)", name, f.parameters[name]+8)
}

func immediate(n int) string { return fmt.Sprint("$", n) }

// copyOf takes a register and sets it to an operand.
func (f *function) copyOf(operand any) register {
	r := f.register()
	f.emit("MOVD %v, %v", operand, r)
	return r
}

func (f *function) pointer(name string) register { return f.copyOf(f.base(name)) }

// rows points at each row of a slice parameter, whose stride counts elements of 1<<shift bytes.
func (f *function) rows(name string, shift, n int) []register {
	all := []register{f.pointer(name)}
	if n > 1 {
		f.emit("MOVD %s, R0", f.parameter(name+"Stride"))
	}
	for row := 1; row < n; row++ {
		all = append(all, f.register())
		f.emit("ADD R0<<%d, %v, %v", shift, all[row-1], all[row])
	}
	return all
}

func (f *function) advance(bytes int, pointers ...register) {
	for _, r := range pointers {
		f.emit("ADD $%d, %v", bytes, r)
	}
}

func (f *function) label(name string) { fmt.Fprintf(&f.body, "%s:\n", name) }

// loop repeats body, at least once, until the operand count has gone down to zero by step.
func (f *function) loop(label string, count any, step int, body func()) {
	left := f.copyOf(count)
	f.label(label)
	body()
	f.emit("SUBS $%d, %v", step, left)
	f.emit("BGT %s", label)
}

// splat takes a vector and sets each of its lanes to these bits.
func (f *function) splat(bits uint32) vector {
	v := f.vector()
	f.emit("MOVD $%#x, R0", bits)
	f.emit("VDUP R0, V%d.S4", v)
	return v
}

func (f *function) float(value float32) vector { return f.splat(math.Float32bits(value)) }

// broadcast takes a vector and sets each of its lanes to a float32 parameter.
func (f *function) broadcast(name string) vector {
	v := f.vector()
	f.emit("FMOVS %s, F%d", f.parameter(name), v)
	f.emit("VDUP V%[1]d.S[0], V%[1]d.S4", v)
	return v
}

func (f *function) load(from register, offset int, all ...vector) {
	for ; len(all) > 1; all, offset = all[2:], offset+2*vectorBytes {
		f.emit("FLDPQ %d(%v), (F%d, F%d)", offset, from, all[0], all[1])
	}
	if len(all) == 1 {
		f.emit("FMOVQ %d(%v), F%d", offset, from, all[0])
	}
}

// store writes an even number of vectors.
func (f *function) store(to register, offset int, all ...vector) {
	for i := 0; i < len(all); i += 2 {
		f.emit("FSTPQ (F%d, F%d), %d(%v)", all[i], all[i+1], offset+i*vectorBytes, to)
	}
}

// loadWord reads four bytes into lane 0.
func (f *function) loadWord(from register, offset int, v vector) {
	f.emit("FMOVS %d(%v), F%d", offset, from, v)
}

// loadNext reads a float into lane 0, and moves past it.
func (f *function) loadNext(from register, v vector) { f.emit("FMOVS.P 4(%v), F%d", from, v) }
