package engine

import (
	"errors"
	"fmt"
)

var (
	// ErrTooLarge marks a failure for want of memory or context, which a shorter context may avoid.
	ErrTooLarge = errors.New("the context does not fit")
	// ErrSpoiled marks a generation that is of no use because of what the model happened to write.
	// The engine is still sound, and another seed may do.
	ErrSpoiled = errors.New("the output is of no use")
)

// Unsupported returns an error that is [errors.ErrUnsupported] and reads as the given reason.
func Unsupported(format string, args ...any) error {
	return Mark(fmt.Errorf(format, args...), errors.ErrUnsupported)
}

// Mark returns an error that reads as err, and is also kind.
func Mark(err, kind error) error { return marked{err, kind} }

type marked struct{ cause, kind error }

func (m marked) Error() string   { return m.cause.Error() }
func (m marked) Unwrap() []error { return []error{m.cause, m.kind} }
