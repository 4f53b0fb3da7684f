package check

import (
	"errors"
	"slices"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/results"
)

// An outcome is what a check says, or its error.
type outcome struct {
	detail string
	err    error
}

func (o outcome) status() Status {
	switch {
	case o.err == nil:
		return Pass
	case errors.Is(o.err, errors.ErrUnsupported) || errors.Is(o.err, engine.ErrSpoiled) || errors.Is(o.err, engine.ErrTooLarge):
		return Unsupported
	}
	return Fail
}

// unrunnable returns err unless it is only a reason for a check to be unsupported.
func unrunnable(err error) error {
	if (outcome{err: err}).status() == Fail {
		return err
	}
	return nil
}

func (j *Job) record(name string, launch bench.Launch, cell results.Cell, o outcome) {
	if errors.Is(o.err, errNoDrafts) {
		if slices.ContainsFunc(j.Plan.Cells(), func(c results.PlannedCell) bool { return c.Engine == cell.Engine && c.Draft != 0 }) {
			return
		}
		o.err = engine.Unsupported("%v, and this engine was not run at another", o.err)
	}
	result := Result{Name: name, Status: o.status(), Detail: o.detail, Cell: cell}
	if o.err != nil {
		result.Detail = redact.Text(o.err.Error())
	}
	if result.Detail = sentence(result.Detail); result.Status == Fail {
		result.Command = j.Command(name, launch, cell)
	}
	if f := new(fault); errors.As(o.err, &f) {
		result.Divergence = f.Divergence
	}
	j.report.Checks = append(j.report.Checks, result)
}
