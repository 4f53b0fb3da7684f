// Package units writes quantities for people to read.
package units

import (
	"strconv"

	"github.com/dustin/go-humanize"
)

// K is what the suffix k stands for in a token count.
const K = 1024

// Tokens writes a count as it is typed in a flag: 512, 8k, 4097.
func Tokens(n int) string {
	if n > 0 && n%K == 0 {
		return strconv.Itoa(n/K) + "k"
	}
	return strconv.Itoa(n)
}

// Bytes writes a size in binary units.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(0, n))) }
