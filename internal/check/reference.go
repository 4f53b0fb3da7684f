package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/decodebench/decodebench/bench"
	"github.com/decodebench/decodebench/engine"
)

const (
	// referenceTokens is how many positions two engines are compared at. Their mean distance is far
	// steadier than any one, so it is held to a smaller multiple of the noise.
	referenceTokens                   = 32
	referenceMultiple, leastReference = 4, 0.08
	// mostUnaskedPrefill bounds the time that a reference takes if the user did not name it.
	mostUnaskedPrefill = 2 * time.Minute
)

// A recital is an engine's log-probabilities along a text, kept until the reference can be launched
// with the engine's memory free.
type recital struct {
	*scene
	text     []engine.Token // the scene's prompt, and then other text
	logProbs [][]engine.LogProb
}

func (s *scene) recordForReference(ctx context.Context) (err error) {
	if s.Reference == nil || !s.hasLogProbs {
		return nil
	}
	// Its own reply would soon be a loop, in which every engine is sure of the next token.
	r := &recital{scene: s, text: slices.Concat(s.prompt, s.script.foreign(referenceTokens))}
	r.logProbs, err = s.recite(ctx, r.text)
	s.recitals[s.context] = r
	return err
}

// recite returns the log-probabilities of the last tokens of a text, nil where the engine gave none.
func (s *subject) recite(ctx context.Context, text []engine.Token) (all [][]engine.LogProb, _ error) {
	for end := len(text) - referenceTokens; end < len(text); end++ {
		o, err := s.ask(ctx, text[:end], 0, 1)
		if err != nil && !errors.Is(err, engine.ErrSpoiled) {
			return nil, err
		}
		all = append(all, o.at(0))
	}
	return all, nil
}

func distances(a, b [][]engine.LogProb) (all []float64, places []int) {
	for i := range a {
		if a[i] != nil && b[i] != nil {
			all, places = append(all, distance(a[i], b[i])), append(places, i)
		}
	}
	return all, places
}

// consult holds each recital against the reference, and returns what came of it by context.
func (j *Job) consult(ctx context.Context, recitals map[int]*recital, launch bench.Launch) map[int]outcome {
	outcomes := map[int]outcome{}
	var contexts []int
	for _, cell := range launch.Cells {
		if outcomes[cell.Context] = (outcome{err: j.whyNotConsult(recitals[cell.Context], cell.Context)}); outcomes[cell.Context].err == nil {
			contexts = append(contexts, cell.Context)
		}
	}
	if len(contexts) == 0 {
		return outcomes
	}
	reference, err := j.startReference(ctx, launch, recitals[contexts[0]])
	if err == nil {
		defer reference.Close()
	}
	for _, context := range contexts {
		o := outcome{err: err}
		if err == nil {
			o.detail, o.err = recitals[context].against(ctx, reference)
		}
		outcomes[context] = o
	}
	return outcomes
}

func (j *Job) whyNotConsult(r *recital, context int) error {
	switch {
	case r == nil:
		return engine.Unsupported("the engine gave no log-probabilities to compare")
	case !j.Reference.Named && !r.runsModelFile():
		return engine.Unsupported("the engine's model file is not known; name a --reference that runs the same model")
	}
	launch := j.Reference.Launch
	if estimator, ok := launch.Engine.Launcher.(engine.Estimator); ok && !j.Reference.Named && context > cheapContext {
		if f, err := estimator.Forecast(launch.Settings, []int{context}); err == nil && f[0].Prefill > mostUnaskedPrefill {
			return engine.Unsupported("the built-in engine would take %v at this context; add --reference native to wait for it", f[0].Prefill.Round(time.Minute))
		}
	}
	return nil
}

// startReference launches the reference. An exact engine has no noise of its own to show how much
// this model makes of rounding, so there that is the effect of rounding its KV to 8 bits.
func (j *Job) startReference(ctx context.Context, like bench.Launch, shortest *recital) (*subject, error) {
	launch := j.Reference.Launch
	if slices.Contains([]string{"f16", "q8_0"}, like.Settings.KVType) && !slices.Contains(launch.Engine.Fixed, "kv_type") {
		launch.Settings.KVType = like.Settings.KVType
	}
	reference, err := j.start(ctx, launch)
	if err != nil || !reference.info.Exact {
		return reference, err
	}
	launch.Settings.KVType = map[bool]string{true: "q8_0", false: "f16"}[launch.Settings.KVType == "f16"]
	text := shortest.text[max(0, len(shortest.text)-calibrationTokens-referenceTokens):]
	own, err := reference.recite(ctx, text)
	if rounded, startErr := j.start(ctx, launch); err == nil && startErr == nil { // without it, the engine's own noise stands
		defer rounded.Close()
		if other, err := rounded.recite(ctx, text); err == nil {
			all, _ := distances(own, other)
			reference.noise, _ = stats.Mean(append(all, 0))
		}
	} else if startErr == nil {
		_ = rounded.Close() // the reference's error comes up again when it is asked
	}
	return reference, nil
}

func (r *recital) against(ctx context.Context, reference *subject) (string, error) {
	if reference.script.asText || !slices.Equal(reference.script.foreign(foreignTokens), r.script.foreign(foreignTokens)) {
		return "", engine.Unsupported("the reference does not take the same tokens; give both the same model")
	}
	wanted, err := reference.recite(ctx, r.text)
	if err != nil {
		return "", engine.Unsupported("the reference failed: %v", err)
	}
	all, places := distances(wanted, r.logProbs)
	if len(all) < referenceTokens/4 {
		return "", engine.Unsupported("the two engines both gave log-probabilities at only %d positions", len(all))
	}
	mean, _ := stats.Mean(all)
	tolerance := max(leastReference, referenceMultiple*max(r.noise, reference.noise))
	said := fmt.Sprintf("over %d positions log-probabilities differ from those of %s by %.2g on average", len(all), reference.version(), mean)
	if mean <= tolerance {
		return fmt.Sprintf("%s, where rounding explains %.2g", said, tolerance), nil
	}
	first := slices.IndexFunc(all, func(d float64) bool { return d > tolerance })
	i := places[first]
	return "", r.diverged(said+", as when a layer's KV is skipped or the two compute different models",
		Divergence{new(len(r.prompt) + i), &wanted[i][0].Token, &r.logProbs[i][0].Token, &all[first], &tolerance})
}

// withReference adds the reference's half to what kv-capacity found alone.
func (o outcome) withReference(reference outcome) outcome {
	switch statuses := [2]Status{o.status(), reference.status()}; {
	case statuses[0] == Fail:
	case statuses[1] == Fail || statuses == [2]Status{Unsupported, Pass}:
		return reference
	case statuses[0] == Pass && statuses[1] == Pass:
		o.detail += "; the reference agrees"
	case statuses[0] == Pass:
		o.detail += fmt.Sprintf(". A skipped layer would not show: %v", reference.err)
	}
	return o
}
