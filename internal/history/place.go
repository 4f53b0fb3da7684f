package history

import "github.com/decodebench/decodebench/results"

// Place returns the commit under which a history has a cell. One of uncommitted changes, or of an
// engine with no version, has none.
func Place(s results.Summary, c results.Cell) (_ Commit, ok bool) { return commitOf(s, c) }
