package host

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/klauspost/cpuid/v2"
)

const (
	// The buffer is several times the cache, so that nearly every line comes from memory.
	leastBuffer, mostBuffer, cacheMultiple = 128 << 20, 2 << 30, 8
	// Filling it takes most of a reading's time where a few cores report a whole server's cache.
	// There it is cut to mostPerThread, but never below leastCacheMultiple.
	mostPerThread, leastCacheMultiple = 256 << 20, 2
	// Reading goes on through all the windows, and the fastest stands: whatever else ran can only
	// have slowed one. Threads that start anew for each often share a core at first, and read half.
	windows, window = 8, 20 * time.Millisecond
	// pieceWords of each stream are read between looks at the clock.
	pieceWords = 8 << 10
	// Each thread reads several places at once, as one stream leaves the memory system part idle.
	streams, lineWords = 4, 8
)

// CacheBytes returns the size of the last-level cache, or 0 if it is unknown.
func CacheBytes() int64 { return int64(max(0, cpuid.CPU.Cache.L3, cpuid.CPU.Cache.L2)) }

// ReadBandwidth measures how fast all the cores together read memory, in 10⁹ bytes a second. It
// takes some tenths of a second, and returns nil if there is no memory to spare for that.
func ReadBandwidth() *float64 {
	size := bufferBytes(CacheBytes(), DefaultThreads())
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
	var read [windows]atomic.Int64
	began := time.Now()
	inParallel(words, func(part []uint64) {
		var own [windows]int64
		for at, pieces := 0, len(part)/streams/pieceWords; ; at = (at + 1) % pieces {
			readPiece(part, at*pieceWords)
			now := time.Since(began) / window
			if now >= windows {
				break
			}
			own[now] += 8 * streams * pieceWords
		}
		for i, bytes := range own {
			read[i].Add(bytes)
		}
	})
	var most int64
	for i := range read {
		most = max(most, read[i].Load())
	}
	if most == 0 { // the process was suspended throughout
		return nil
	}
	return new(float64(most) / float64(window))
}

func bufferBytes(cache int64, threads int) int64 {
	quick := min(cacheMultiple*cache, mostPerThread*int64(threads))
	return min(max(leastBuffer, leastCacheMultiple*cache, quick), mostBuffer)
}

// inParallel gives each core its part of words.
func inParallel(words []uint64, work func(part []uint64)) {
	var threads sync.WaitGroup
	count := min(DefaultThreads(), len(words)/streams/pieceWords)
	for i := range count {
		threads.Go(func() { work(words[i*len(words)/count : (i+1)*len(words)/count]) })
	}
	threads.Wait()
}

// readPiece reads a word of each cache line, which fetches the whole line, from so far into each stream.
func readPiece(words []uint64, at int) {
	stream := func(i int) *[pieceWords]uint64 { return (*[pieceWords]uint64)(words[i*len(words)/streams+at:]) }
	a, b, c, d := stream(0), stream(1), stream(2), stream(3)
	var sum uint64
	for i := 0; i < pieceWords; i += lineWords {
		sum += a[i] + b[i] + c[i] + d[i]
	}
	runtime.KeepAlive(sum)
}
