package native

import "github.com/decodebench/decodebench/engine"

// A match shorter than shortestMatch predicts too little to pay for its verification, and one of
// longestMatch is as good as any longer one.
const (
	shortestMatch = 2
	longestMatch  = 8
)

// continuation is prompt lookup. It finds the longest earlier occurrence of the end of tokens, the
// latest of equals, and returns what followed it: nothing if there is none.
func continuation(tokens []engine.Token) []engine.Token {
	last := len(tokens) - 1
	best, following := shortestMatch-1, len(tokens)
	for end := last - 1; end >= 0 && best < longestMatch; end-- {
		length := 0
		for length <= end && length < longestMatch && tokens[end-length] == tokens[last-length] {
			length++
		}
		if length > best {
			best, following = length, end+1
		}
	}
	return tokens[following:]
}
