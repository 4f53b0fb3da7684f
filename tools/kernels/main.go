// Command kernels generates the built-in engine's x86 assembly. The contract of each function is
// written on its plain Go twin in engine/native/internal/kernel.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// panelWidth is the number of outputs that a product computes together.
const panelWidth = 32

// An isa is an instruction set for which every kernel is generated.
type isa struct {
	name      string
	lanes     int // 32-bit values in a vector
	registers int
	spec      reg.Spec
	tiles     []int // the numbers of input rows for which a float product is generated
	used      int   // vector registers that the current function has taken
}

func main() {
	ConstraintExpr("amd64,!purego")
	for _, x := range []*isa{
		{name: "AVX2", lanes: 8, registers: 16, spec: reg.S256, tiles: []int{1, 2, 3, 4, 6}},
		{name: "AVX512", lanes: 16, registers: 32, spec: reg.S512, tiles: []int{1, 2, 4, 8}},
	} {
		x.elementwise()
		x.quantize()
		if x.lanes == 8 {
			x.split()
		}
		x.deltaStep()
		for _, rows := range x.tiles {
			for _, f := range formats {
				x.mulPanels(f, rows)
			}
		}
		for _, rows := range []int{1, 2, 3, 4} {
			for _, c := range codings {
				x.mulGroup(c, rows)
			}
		}
	}
	Generate()
}

// function emits one function for x.
func (x *isa) function(name, signature string, body func()) {
	TEXT(name+x.name, 0, "func"+signature)
	Pragma("noescape")
	x.used = 0
	body()
	VZEROUPPER()
	RET()
}

// vector takes a register. They are counted here since avo would give AVX2 code one above 15.
func (x *isa) vector() reg.VecPhysical {
	if x.used == x.registers {
		panic(fmt.Sprintf("out of %s registers", x.name))
	}
	x.used++
	return reg.Vector.Lookup(reg.Index(x.used-1), x.spec).(reg.VecPhysical)
}

func (x *isa) vectors(n int) []reg.VecPhysical {
	all := make([]reg.VecPhysical, n)
	for i := range all {
		all[i] = x.vector()
	}
	return all
}

func (x *isa) bytes() int    { return 4 * x.lanes }
func (x *isa) perPanel() int { return panelWidth / x.lanes }

func zero(registers ...reg.VecPhysical) {
	for _, v := range registers {
		VXORPS(v, v, v)
	}
}

// broadcast loads a float32 parameter into every lane.
func (x *isa) broadcast(name string) reg.VecPhysical {
	v := x.vector()
	VBROADCASTSS(address(Param(name)), v)
	return v
}

// address locates a float parameter or result. avo's Load and Store would move it with an SSE
// instruction, which stalls some CPUs in the middle of AVX code.
func address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// reduce folds v with op, leaving the result in every lane of the returned 128-bit register.
func (x *isa) reduce(op func(...Op), v, spare reg.VecPhysical) reg.Register {
	if x.lanes == 16 {
		VEXTRACTF64X4(U8(1), v, spare.AsY())
		op(spare.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), spare.AsX())
	op(spare.AsX(), v.AsX(), v.AsX())
	for _, swap := range []U8{0x4e, 0xb1} {
		VPSHUFD(swap, v.AsX(), spare.AsX())
		op(spare.AsX(), v.AsX(), v.AsX())
	}
	return v.AsX()
}

func pointer(name string) Mem          { return Mem{Base: Load(Param(name).Base(), GP64())} }
func integer(name string) reg.Register { return Load(Param(name), GP64()) }
func length(name string) reg.Register  { return Load(Param(name).Len(), GP64()) }
func advance(m Mem, bytes int)         { ADDQ(I32(bytes), m.Base) }

func copyOf(value Op) reg.Register {
	r := GP64()
	MOVQ(value, r)
	return r
}

// local returns so many bytes of the stack, starting a cache line.
func local(bytes int) Mem {
	start := GP64()
	LEAQ(AllocLocal(bytes+64).Offset(63), start)
	ANDQ(I8(-64), start)
	return Mem{Base: start}
}

// loop repeats body, at least once, until count has gone down to zero by step.
func loop(label string, count reg.Register, step int, body func()) {
	Label(label)
	body()
	SUBQ(U8(step), count)
	JG(LabelRef(label))
}

var constants = map[string]Mem{}

// constant returns a vector in memory whose 32-bit lanes repeat the values.
func constant(name string, values ...uint32) Mem {
	if _, ok := constants[name]; !ok {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for lane := range 16 {
			DATA(4*lane, U32(values[lane%len(values)]))
		}
	}
	return constants[name]
}
