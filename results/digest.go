package results

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
)

// A digest is all that a summary needs of a sample's deliveries, in a tenth of their size.
type digest struct {
	deliveries, tokens int
	decoding           span
	drafts             draftTally
	gaps               []byte // as varints
}

// SummarizeFile is Open and then Summarize, in a fraction of the memory. It also returns the file's CutBytes.
func SummarizeFile(path string) (_ Summary, cutBytes int, _ error) {
	f, err := open(path, keepDigest)
	if err != nil {
		return Summary{}, 0, err
	}
	return f.Summarize(), f.CutBytes, nil
}

func keepDigest(f *File, s *Sample) {
	if !f.hasCell(s.Cell) || s.Check(f.Header.Cells[s.Cell].Draft) != nil {
		keepDeliveries(f, s) // to be refused in its turn
		return
	}
	packed := make([]byte, 0, 1024) // on the stack, for a sample of the usual length
	for i, d := range s.Deliveries[1:] {
		packed = binary.AppendUvarint(packed, uint64(d.At-s.Deliveries[i].At))
	}
	s.digest = &digest{len(s.Deliveries), s.tokens(), s.decoding(), tallyDrafts([]*Sample{s}), append([]byte{}, packed...)}
	s.Deliveries = []Delivery{s.Deliveries[0], s.Deliveries[len(s.Deliveries)-1]} // for their times
}

// gaps returns the times between successive deliveries.
func gaps(samples []*Sample) []time.Duration {
	most := 0
	for _, s := range samples {
		if most += len(s.Deliveries); s.digest != nil {
			most += s.digest.deliveries
		}
	}
	all := make([]time.Duration, 0, most)
	for _, s := range samples {
		if s.digest == nil {
			for i, d := range s.Deliveries[1:] {
				all = append(all, d.At-s.Deliveries[i].At)
			}
			continue
		}
		for packed := s.digest.gaps; len(packed) > 0; {
			gap, size := binary.Uvarint(packed)
			all, packed = append(all, time.Duration(gap)), packed[size:]
		}
	}
	return all
}

// medianAndRare returns the median and the nearest rank to the 99th percentile, in milliseconds.
// There must be some gaps, and it reorders them.
func medianAndRare(gaps []time.Duration) (median, rare float64) {
	n := len(gaps)
	rare = milliseconds(nth(gaps, int(math.Ceil(float64(n)*99/100))-1))
	if median = milliseconds(nth(gaps, n/2)); n%2 == 0 {
		median = (milliseconds(slices.Max(gaps[:n/2])) + median) / 2
	}
	return median, rare
}

// nth returns the value that sorting would put at an index, and leaves none larger before it. It
// takes linear time, since it sorts only what some rounds of partitioning leave.
func nth(values []time.Duration, index int) time.Duration {
	for rounds := 64; len(values) > 16 && rounds > 0; rounds-- {
		pivot, low, high := values[len(values)/2], 0, len(values)-1
		for low <= high {
			for values[low] < pivot {
				low++
			}
			for values[high] > pivot {
				high--
			}
			if low <= high {
				values[low], values[high] = values[high], values[low]
				low, high = low+1, high-1
			}
		}
		if index < low {
			values = values[:low]
		} else {
			values, index = values[low:], index-low
		}
	}
	slices.Sort(values)
	return values[index]
}
