package native

import (
	"bytes"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/meter"
	"github.com/decodebench/decodebench/engine/native/internal/pool"
)

// roomyGCPercent is Go's default. Under the engine's usual, tighter one, the profiler's own buffers
// start a collection, which takes a thread from the first steps.
const roomyGCPercent = 100

// processSettings is held by the one recording that may change what the whole process shares.
var processSettings sync.Mutex

// A recording profiles the decoding of one request. A nil one does nothing.
type recording struct {
	workers      *pool.Pool
	cpu          bytes.Buffer
	stopSampling func()
}

// record does the slow part of starting, so it is called before the decode clock runs.
func (s *session) record(wanted bool) *recording {
	if !wanted {
		return nil
	}
	r := &recording{workers: s.workers}
	r.workers.Meter = meter.New()
	r.stopSampling = sampleCPU(&r.cpu)
	return r
}

// sampleCPU starts the CPU profiler. If something else in this process has it, out stays empty.
func sampleCPU(out *bytes.Buffer) (stop func()) {
	if !processSettings.TryLock() {
		return func() {}
	}
	gcPercent := debug.SetGCPercent(roomyGCPercent)
	started := pprof.StartCPUProfile(out) == nil
	runtime.Gosched() // the profiler's goroutine has its own setting up to do
	return func() {
		if started {
			pprof.StopCPUProfile()
		}
		debug.SetGCPercent(gcPercent)
		processSettings.Unlock()
	}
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
	r.workers.Meter = nil
	r.stopSampling()
	profile.CPU = r.cpu.Bytes()
	runtime.GC() // a heap profile is as of the last collection
	var heap bytes.Buffer
	if pprof.WriteHeapProfile(&heap) == nil {
		profile.Heap = heap.Bytes()
	}
	return profile
}
