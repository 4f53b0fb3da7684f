package host

import (
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/klauspost/cpuid/v2"
)

const (
	// The buffer is several times the cache, so that nearly every line comes from memory.
	leastBuffer, mostBuffer, cacheMultiple = 128 << 20, 2 << 30, 8
	// bandwidthPasses are timed, and the fastest stands: whatever else ran can only have slowed one.
	bandwidthPasses = 4
	// Each thread reads several places at once, as one stream leaves the memory system part idle.
	streams, lineWords = 4, 8
)

// CacheBytes returns the size of the last-level cache, or 0 if it is unknown.
func CacheBytes() int64 { return int64(max(0, cpuid.CPU.Cache.L3, cpuid.CPU.Cache.L2)) }

// ReadBandwidth measures how fast all the cores together read memory, in 10⁹ bytes a second. It
// takes about a tenth of a second, and returns nil if there is no memory to spare for that.
func ReadBandwidth() *float64 {
	size := min(max(leastBuffer, cacheMultiple*CacheBytes()), mostBuffer)
	if AvailableMemory() < 2*size {
		return nil
	}
	buffer, err := mmap.MapRegion(nil, int(size), mmap.RDWR, mmap.ANON, 0)
	if err != nil {
		return nil
	}
	defer buffer.Unmap()
	adviseHugePages(buffer)
	words := unsafe.Slice((*uint64)(unsafe.Pointer(&buffer[0])), len(buffer)/8)
	inParallel(words, func(part []uint64) { // an untouched page is the one shared page of zeros
		for i := 0; i < len(part); i += 512 {
			part[i] = uint64(i) + 1
		}
	})
	best := 0.0
	for range bandwidthPasses {
		best = max(best, float64(size)/float64(inParallel(words, readLines)))
	}
	return &best
}

// inParallel gives each core its part of words, and returns how long they took.
func inParallel(words []uint64, work func(part []uint64)) time.Duration {
	var threads sync.WaitGroup
	count, began := DefaultThreads(), time.Now()
	for i := range count {
		threads.Go(func() { work(words[i*len(words)/count : (i+1)*len(words)/count]) })
	}
	threads.Wait()
	return time.Since(began)
}

// readLines reads a word of each cache line, which fetches the whole line.
func readLines(words []uint64) {
	n := len(words) / streams
	a, b, c, d := words[:n], words[n:][:n], words[2*n:][:n], words[3*n:][:n]
	var sum uint64
	for i := 0; i < n; i += lineWords {
		sum += a[i] + b[i] + c[i] + d[i]
	}
	runtime.KeepAlive(sum)
}
