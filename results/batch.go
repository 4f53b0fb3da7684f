package results

import (
	"bufio"
	"bytes"
	"io"
	"runtime"
	"slices"
	"sync"
)

// A batch is some lines of a file, which are decoded on all cores at once.
type batch struct {
	text    []byte
	lines   []line
	scanned int // lines so far, in all batches
}

type line struct {
	number int
	text   []byte
	record record
	err    error
}

// A fullReader fills each buffer, since a Scanner searches a long line anew after every read.
type fullReader struct{ io.Reader }

func (r fullReader) Read(p []byte) (n int, err error) {
	for more := 0; n < len(p) && err == nil; n += more {
		more, err = r.Reader.Read(p[n:])
	}
	return n, err
}

// fill takes the next lines that are not blank, until it has so many bytes. It reports whether there were any.
func (b *batch) fill(from *bufio.Scanner, size int) bool {
	b.text, b.lines = b.text[:0], b.lines[:0]
	for len(b.text) < size && from.Err() == nil && from.Scan() {
		b.scanned++
		if text := bytes.TrimSpace(from.Bytes()); len(text) > 0 {
			b.text = append(b.text, text...)
			b.lines = append(b.lines, line{number: b.scanned, text: b.text[len(b.text)-len(text):]})
		}
	}
	return len(b.lines) > 0
}

// decode gives each line its record. keep must copy what it wants of a sample's deliveries.
func (b *batch) decode(keep func(*Sample)) {
	const fewestLines = 16 // that are worth a core
	var workers sync.WaitGroup
	for part := range slices.Chunk(b.lines, max(fewestLines, len(b.lines)/runtime.GOMAXPROCS(0)+1)) {
		workers.Go(func() {
			var records decoder
			for i := range part {
				l := &part[i]
				if l.record, l.err = records.decode(l.text); l.err == nil && l.record.Sample != nil {
					keep(l.record.Sample)
				}
			}
		})
	}
	workers.Wait()
}
