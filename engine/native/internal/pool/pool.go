// Package pool runs short parallel loops on resident workers.
//
// A token has about a hundred parallel regions of a few microseconds each, far too short to wake
// a thread for. So workers spin for a moment after each one, and park only when none follows.
//
// Each thread does a run of consecutive tasks in order, so that it reads memory as one stream. Then
// it takes what is left from the far ends of the others' runs.
package pool

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/decodebench/decodebench/engine/native/internal/meter"
)

const (
	// spinTime outlasts the serial work between two steps: sampling, and reporting the tokens.
	spinTime = 200 * time.Microsecond
	// pollsPerCheck is how often a spinning thread looks for work between looks at the clock.
	pollsPerCheck = 2048
)

// A Job is a loop body. A worker's number is below the pool's size, and picks its scratch space.
type Job interface {
	Do(task, worker int)
}

// A Pool is the calling goroutine and its helpers. It runs one job at a time.
type Pool struct {
	// Meter is nil unless decoding is being profiled. It may be set between jobs.
	Meter *meter.Meter

	job              Job
	working, waiting context.Context // the profiler's labels for the job, or nil

	// A worker reads the fields above only while it holds a claimed task, when Run cannot return.
	unclaimed  []counter // for each worker, the end of its run <<32 | its next task
	unfinished counter
	parked     counter

	wake    chan struct{}
	workers sync.WaitGroup
}

// A counter has a cache line to itself.
type counter struct {
	_ [64]byte
	atomic.Int64
	_ [56]byte
}

const runEnd = 1 << 32

// New starts a pool of size threads, counting the caller's.
func New(size int) *Pool {
	p := &Pool{wake: make(chan struct{}, size-1), unclaimed: make([]counter, size)}
	for worker := 1; worker < size; worker++ {
		p.workers.Go(func() { p.serve(worker) })
	}
	return p
}

// Size returns the number of threads.
func (p *Pool) Size() int { return len(p.unclaimed) }

// Run calls job.Do for every task below tasks and returns when all are done. It does not allocate.
func (p *Pool) Run(tasks int, job Job) {
	if tasks == 1 || p.Size() == 1 {
		for task := range tasks {
			job.Do(task, 0)
		}
		return
	}
	p.job = job
	p.working, p.waiting = p.Meter.Labels()
	p.unfinished.Store(int64(tasks))
	for worker, end := p.Size()-1, tasks; worker >= 0; worker-- {
		start := (worker*tasks + p.Size() - 1) / p.Size()
		p.unclaimed[worker].Store(int64(end)*runEnd + int64(start))
		end = start
	}
	for range p.parked.Load() {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
	if p.drain(0); p.unfinished.Load() > 0 {
		operation := p.Meter.Enter(meter.Barrier)
		p.await()
		p.Meter.Enter(operation)
	}
}

func (p *Pool) await() {
	for polls := 1; p.unfinished.Load() > 0; polls++ {
		if polls%(64*pollsPerCheck) == 0 {
			runtime.Gosched() // the worker that holds the last task may be waiting for this CPU
		}
	}
}

// claim takes the first or the last task of a run.
func (c *counter) claim(first bool) (task int, ok bool) {
	for run := c.Load(); run%runEnd < run/runEnd; run = c.Load() {
		if first && c.CompareAndSwap(run, run+1) {
			return int(run % runEnd), true
		}
		if !first && c.CompareAndSwap(run, run-runEnd) {
			return int(run/runEnd) - 1, true
		}
	}
	return 0, false
}

// drain does tasks until none is left to claim.
func (p *Pool) drain(worker int) {
	var done int64
	var waiting context.Context
	for i := range p.unclaimed {
		run := &p.unclaimed[(worker+i)%p.Size()]
		for task, ok := run.claim(i == 0); ok; task, ok = run.claim(i == 0) {
			if done == 0 && worker > 0 && p.working != nil {
				pprof.SetGoroutineLabels(p.working)
				waiting = p.waiting
			}
			p.job.Do(task, worker)
			done++
		}
	}
	p.unfinished.Add(-done)
	if waiting != nil {
		pprof.SetGoroutineLabels(waiting)
	}
}

func (p *Pool) serve(worker int) {
	for open := true; open; {
		for p.spin(worker) {
			p.drain(worker)
		}
		// A job that starts just before this is not lost: the caller does every unclaimed task.
		p.parked.Add(1)
		_, open = <-p.wake
		p.parked.Add(-1)
	}
}

// spin reports whether work appeared within spinTime.
func (p *Pool) spin(worker int) bool {
	for start := time.Now(); time.Since(start) < spinTime; {
		for range pollsPerCheck {
			if run := p.unclaimed[worker].Load(); run%runEnd < run/runEnd {
				return true
			}
		}
	}
	return false
}

// Close stops the workers.
func (p *Pool) Close() {
	close(p.wake)
	p.workers.Wait()
}
