package kernel

import "github.com/decodebench/decodebench/internal/gguf"

// A Matrix is a weight tensor packed into panels: each of its rows is a lane, and makes one output.
type Matrix struct {
	Outputs, Inputs int

	kind       gguf.Type
	rounding   Rounding // of its input; none if the weights are floats
	coding     coding   // if they are not
	format     Format   // if they are
	panelBytes int
	data       []byte
}

func newMatrix(kind gguf.Type, inputs, outputs int) *Matrix {
	m := &Matrix{Inputs: inputs, Outputs: outputs, kind: kind}
	c, quantized := codings[kind]
	if !quantized {
		m.format = map[gguf.Type]Format{gguf.F32: F32, gguf.F16: F16, gguf.BF16: BF16}[kind]
		m.panelBytes = m.format.RowBytes() * inputs
		return m
	}
	m.coding, m.rounding, m.panelBytes = c, byBlock, inputs/kind.BlockSize()*c.spanBytes()
	if kind.BlockSize() == spanValues {
		m.rounding = bySpan
	} else if c == q8 {
		m.rounding |= bySigns
	}
	return m
}

// Blank returns a matrix of m's type and inputs, with so many rows of zeros.
func (m *Matrix) Blank(outputs int) *Matrix {
	blank := newMatrix(m.kind, m.Inputs, outputs)
	blank.data = Allocate(blank.Panels() * blank.panelBytes)
	return blank
}

// First returns the matrix of m's first outputs, which shares its weights.
func (m *Matrix) First(outputs int) Matrix {
	first := *m
	first.Outputs = outputs
	return first
}

// Panels returns how many panels the outputs fill.
func (m *Matrix) Panels() int { return Padded(m.Outputs) / Width }

// PanelBytes returns the size of each.
func (m *Matrix) PanelBytes() int { return m.panelBytes }

func (m *Matrix) panel(i int) []byte { return m.data[i*m.panelBytes:][:m.panelBytes] }

// floatPanel returns a panel of a matrix of floats, whose strands divide the whole of its data.
func (m *Matrix) floatPanel(i int) Panels {
	stride := m.panelBytes / Strands
	return Panels{Format: m.format, Data: m.data[i*stride:], Gap: len(m.data) / Strands, Stride: stride, Depth: m.Inputs, Count: 1}
}

// Row writes out the weights of one output, as the tensor's type would decode them.
func (m *Matrix) Row(dst []float32, output int) {
	if m.rounding != 0 {
		m.coding.decodeLane(dst[:m.Inputs], m.panel(output/Width), output%Width)
		return
	}
	panel, at := m.floatPanel(output/Width), m.kind.Bytes(output%Width)
	for i := range m.Inputs {
		m.kind.Decode(dst[i:i+1], panel.Row(0, i)[at:])
	}
}

// SetRow copies the weights of an output from a matrix of the same type and inputs.
func (m *Matrix) SetRow(output int, source *Matrix, sourceOutput int) {
	var to, from []byte
	move := func(count, size int) {
		for range count {
			copy(to[output%Width*size:][:size], from[sourceOutput%Width*size:])
			to, from = to[Width*size:], from[Width*size:]
		}
	}
	if m.rounding == 0 {
		toPanel, fromPanel := m.floatPanel(output/Width), source.floatPanel(sourceOutput/Width)
		for strand := range Strands {
			to, from = toPanel.Row(0, strand), fromPanel.Row(0, strand)
			move(m.Inputs/Strands, m.kind.Bytes(1))
		}
		return
	}
	to, from = m.panel(output/Width), source.panel(sourceOutput/Width)
	for l := layouts[m.coding]; len(to) > 0; {
		move(l.factors, 2)
		for range l.blocks {
			move(1, 2)
			move(l.bits, 4)
		}
	}
}

const (
	// groupedRows is the most rows for which a product waits on memory, and so takes panels in groups.
	groupedRows = 8
	// leastPartsEach keeps every thread busy: with fewer groups than that, panels are taken alone.
	leastPartsEach = 2
)

// Parts returns how many calls of MulMatrix should make a product with so many rows, on so many
// threads. Consecutive parts read consecutive memory.
func (s *Set) Parts(m *Matrix, rows, threads int) int {
	groups := (m.Panels()-1)/m.coding.groupPanels() + 1
	if m.rounding != 0 && s.mulGroups[m.coding] != nil && rows <= groupedRows && groups >= leastPartsEach*threads {
		return groups
	}
	return m.Panels()
}

// MulMatrix computes one of the Parts of m's outputs for rows of in, starting at row first. It writes
// them to their columns of out, starting at row 0.
func (s *Set) MulMatrix(out Rows, in *Input, first, rows int, m *Matrix, part, parts int) {
	out = out.From(0, part*Width)
	if m.rounding == 0 {
		s.MulPanels(out, in.From(first, 0), rows, m.floatPanel(part))
		return
	}
	blocks, size := in.blocks, inputBytes
	if m.rounding == bySpan {
		blocks = in.spans
	} else if m.coding == q8 && s.split != nil {
		blocks, size = in.split, splitBytes
	}
	g, stride := m.group(part, parts), in.Stride/blockValues*size
	_ = blocks[(first+rows-1)*stride+m.Inputs/blockValues*size-1]
	s.mulBlocks(out, g.gap, blocks[first*stride:], stride, rows, m, g)
}

// A group is the panels of a part: so many from the first, gap apart.
type group struct{ first, panels, gap int }

func (m *Matrix) group(part, parts int) group {
	panels := (m.Panels() - part + parts - 1) / parts
	if panels > m.coding.groupPanels() {
		panic("kernel: a product has too few parts")
	}
	return group{part, panels, parts}
}

// mulBlocks multiplies rows of input blocks by a group, whose outputs lie outGap panels apart.
func (s *Set) mulBlocks(out Rows, outGap int, blocks []byte, stride, rows int, m *Matrix, g group) {
	_ = out.Data[(rows-1)*out.Stride+((g.panels-1)*outGap+1)*Width-1]
	data, spans := m.panel(g.first), m.Inputs/blockValues/layouts[m.coding].blocks
	singles, groups := s.mulQuantized[m.coding], s.mulGroups[m.coding]
	for row, tile := 0, 0; row < rows; row += tile {
		to, from := out.Data[row*out.Stride:], blocks[row*stride:]
		if groups != nil {
			tile = min(rows-row, len(groups)-1)
			groups[tile](to, out.Stride, from, stride, data, spans, g.panels, outGap*Width, g.gap*m.panelBytes)
			continue
		}
		for tile = min(rows-row, len(singles)-1); singles[tile] == nil; {
			tile--
		}
		singles[tile](to, out.Stride, from, stride, data, spans)
	}
}
