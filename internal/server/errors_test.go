package server

import (
	"errors"
	"testing"
)

func TestACrashIsNotARefusalWhateverItsLogQuotes(t *testing.T) {
	const complaint = "Failed to parse input at pos 0"
	if !RefusedItsOutput(&StatusError{Code: 500, Message: complaint}) {
		t.Error("the refusal was not recognised")
	}
	if RefusedItsOutput(errors.New("the engine ended (signal: aborted: got exception: " + complaint + ")")) {
		t.Error("a crash was taken for a refusal, and would be retried on a dead engine")
	}
}
