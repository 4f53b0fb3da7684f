package native

import (
	"bytes"
	"runtime"
	"runtime/debug"
	"runtime/pprof"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/meter"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
)

// roomyGCPercent is Go's default. Under the engine's usual, tighter one, the profiler's own buffers
// start a collection, which takes a thread from the first steps.
const roomyGCPercent = 100

// A recording profiles the decoding of one request. A nil one does nothing.
type recording struct {
	workers   *pool.Pool
	cpu       bytes.Buffer
	sampling  bool // false if something else in this process has the CPU profiler
	gcPercent int  // to restore
}

// record does the slow part of starting, so it is called before the decode clock runs.
func (s *session) record(wanted bool) *recording {
	if !wanted {
		return nil
	}
	r := &recording{workers: s.workers, gcPercent: debug.SetGCPercent(roomyGCPercent)}
	r.workers.Meter = meter.New()
	r.sampling = pprof.StartCPUProfile(&r.cpu) == nil
	runtime.Gosched() // the profiler's goroutine has its own setting up to do
	return r
}

func (r *recording) start() {
	if r != nil {
		r.workers.Meter.Start()
	}
}

func (r *recording) stop() *engine.Profile {
	if r == nil {
		return nil
	}
	profile := &engine.Profile{Timings: r.workers.Meter.Stop()}
	if r.workers.Meter = nil; r.sampling {
		pprof.StopCPUProfile()
		profile.CPU = r.cpu.Bytes()
	}
	debug.SetGCPercent(r.gcPercent)
	runtime.GC() // a heap profile is as of the last collection
	var heap bytes.Buffer
	if pprof.WriteHeapProfile(&heap) == nil {
		profile.Heap = heap.Bytes()
	}
	return profile
}
