package check

import (
	"context"
	"errors"
	"slices"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/engine"
)

// A launchRun keeps one launch's engine and scene from check to check, and replaces them when it must.
type launchRun struct {
	*Job
	launch  bench.Launch
	subject *subject
	scene   *scene
	// refusal is why the engine does not take these settings, and unstartable why it takes none.
	refusal, unstartable error
}

func (r *launchRun) close() {
	if r.subject != nil {
		_ = r.subject.Close() // it holds nothing of the results
	}
	r.subject, r.scene = nil, nil
}

// attempt runs a check until its outcome is beyond doubt. Corruption shows on any text, and a
// near-tie or an outlier of rounding on one, so a doubtful fault has to show in two scenes.
func (r *launchRun) attempt(ctx context.Context, length int, run func(*scene, context.Context) (string, error)) (o outcome) {
	var suspected *outcome
	for attempt := range attempts {
		if o.err = r.setScene(ctx, length, attempt); o.err == nil {
			o.detail, o.err = run(r.scene, ctx)
		}
		var found *fault
		switch isFault := errors.As(o.err, &found); {
		case isFault && found.certain:
			return o
		case isFault && suspected != nil:
			return *suspected
		case isFault:
			suspected = &outcome{err: o.err}
		case o.status() == Fail && !errors.Is(o.err, errNoDrafts): // the engine broke, and may only be closed
			r.close()
			return o
		case !errors.Is(o.err, engine.ErrSpoiled) && (suspected == nil || attempt == attempts-1):
			return o
		}
	}
	if o.status() == Fail { // on the one text that could be used
		o.err = engine.Unsupported("a difference was seen on one text and could not be tried on another: %v", o.err)
	}
	return o
}

func (r *launchRun) setScene(ctx context.Context, context, attempt int) (err error) {
	if r.subject == nil && r.refusal == nil {
		if r.subject, r.refusal = r.start(ctx, r.launch); r.refusal == nil && !slices.Contains(r.report.Engines, r.subject.version()) {
			r.report.Engines = append(r.report.Engines, r.subject.version())
		}
		if !errors.As(r.refusal, new(*fault)) {
			r.unstartable = unrunnable(r.refusal)
		}
	}
	if r.refusal != nil || r.scene != nil && r.scene.context == context && r.scene.attempt == attempt {
		return r.refusal
	}
	if r.scene, err = r.subject.newScene(ctx, context, attempt); err != nil {
		r.scene = nil
	} else if r.launch.Settings.Draft == 0 {
		r.plain[r.scene.key("reply")] = r.scene.fresh
	}
	return err
}
