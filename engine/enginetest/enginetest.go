// Package enginetest checks that an adapter keeps the contract in package engine.
package enginetest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
)

const (
	tokens = 24
	// sentence, repeated, gives any drafter something to go on.
	sentence = "func add(a, b int) int {\n\treturn a + b\n}\n\n"
)

// Run launches an engine with settings, which need a context of 512 or more, and tests it. For an
// attached server, they are the settings that the adapter should find.
func Run(t *testing.T, launcher engine.Launcher, settings engine.Settings) {
	t.Helper()
	t.Run("refuses a backend that it lacks", func(t *testing.T) { refusesBackend(t, launcher, settings) })
	e, err := launcher.Launch(t.Context(), settings)
	if err != nil {
		t.Fatal(err)
	}
	s := suite{e, settings}
	t.Run("describes itself", s.describesItself)
	t.Run("accounts for every token", s.accountsForTokens)
	t.Run("repeats with a seed", s.repeatsWithASeed)
	t.Run("refuses a prompt that does not fit", s.refusesLongPrompt)
	t.Run("works after a suspension", s.worksAfterSuspension)
	t.Run("stops when cancelled", s.stopsWhenCancelled) // last: the engine may only be closed after it
	if err := e.Close(); err != nil {
		t.Errorf("Close: %v", err)
	}
}

func refusesBackend(t *testing.T, launcher engine.Launcher, settings engine.Settings) {
	settings.Backend = "no-such-backend"
	e, err := launcher.Launch(t.Context(), settings)
	if err == nil {
		defer e.Close()
		if e.Info().Settings.Backend == settings.Backend {
			t.Error("the engine claims to run on a backend that does not exist")
		}
	} else if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, want an error that is ErrUnsupported", err)
	}
}

type suite struct {
	engine.Engine
	settings engine.Settings
}

func request(seed uint32) engine.Request {
	return engine.Request{Text: strings.Repeat(sentence, 4), MaxTokens: tokens, Temperature: 0.7, Seed: seed, IgnoreEOS: true}
}

func (s suite) generate(t *testing.T, r engine.Request) (total engine.Delivery, result engine.Result) {
	t.Helper()
	deliveries := 0
	result, err := s.Generate(t.Context(), r, func(d engine.Delivery) {
		if d.Tokens < 1 || d.IDs != nil && len(d.IDs) != d.Tokens || d.Steps > d.Tokens || d.Accepted > d.Drafted {
			t.Errorf("delivery %+v contradicts itself", d)
		}
		deliveries++
		total = engine.Delivery{
			Text:   total.Text + d.Text,
			Tokens: total.Tokens + d.Tokens, IDs: append(total.IDs, d.IDs...), Steps: total.Steps + d.Steps,
			Drafted: total.Drafted + d.Drafted, Accepted: total.Accepted + d.Accepted,
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	if result.Recount != nil {
		if total.Tokens = 0; len(result.Recount) != deliveries {
			t.Errorf("%d deliveries were recounted as %v", deliveries, result.Recount)
		}
		for _, count := range result.Recount {
			total.Tokens += count
		}
	}
	if totals := result.Totals; totals != nil {
		total.Steps, total.Drafted, total.Accepted = 1+totals.Steps, totals.Drafted, totals.Accepted
	}
	return total, result
}

func (s suite) describesItself(t *testing.T) {
	info := s.Info()
	if info.Name == "" || info.Settings.Draft != s.settings.Draft || info.Settings.Backend != s.settings.Backend {
		t.Errorf("Info is %+v for settings %+v", info, s.settings)
	}
}

func (s suite) accountsForTokens(t *testing.T) {
	total, result := s.generate(t, request(1))
	if total.Tokens != tokens && (!result.Stopped || total.Tokens > tokens) {
		t.Errorf("got %d tokens, want %d", total.Tokens, tokens)
	}
	if made := total.Steps + total.Accepted; total.Steps > 0 && (made < total.Tokens || made > total.Tokens+max(0, s.settings.Draft)) {
		t.Errorf("%d steps that accepted %d drafts made %d tokens", total.Steps, total.Accepted, total.Tokens)
	}
	if drafts := s.settings.Draft > 0; s.settings.Draft != engine.UnknownCount && drafts != (total.Drafted > 0) {
		t.Errorf("%d tokens were drafted at depth %d", total.Drafted, s.settings.Draft)
	}
	if result.PromptTokens < 8 || result.CachedTokens < engine.UnknownCount || result.CachedTokens > result.PromptTokens {
		t.Errorf("the prompt had %d tokens, of which %d were cached", result.PromptTokens, result.CachedTokens)
	}
}

func (s suite) repeatsWithASeed(t *testing.T) {
	hot := func(seed uint32) engine.Request { // so that even a repeated sentence leaves a choice
		r := request(seed)
		r.Temperature = 1.6
		return r
	}
	s.generate(t, hot(6)) // a prompt from the cache may round differently from a fresh one
	first, _ := s.generate(t, hot(7))
	other, _ := s.generate(t, hot(8))
	again, _ := s.generate(t, hot(7))
	if output := func(d engine.Delivery) string { return fmt.Sprint(d.IDs, d.Text) }; output(first) != output(again) || output(first) == output(other) {
		t.Errorf("seeds 7, 8 and 7 gave\n%s\n%s\n%s", output(first), output(other), output(again))
	}
}

func (s suite) refusesLongPrompt(t *testing.T) {
	long := request(1)
	long.Text = strings.Repeat(sentence, max(s.Info().Settings.Context, s.settings.Context)/4)
	if _, err := s.Generate(t.Context(), long, func(engine.Delivery) {}); err == nil {
		t.Error("a prompt beyond the context was answered with success")
	}
	s.accountsForTokens(t)
}

func (s suite) worksAfterSuspension(t *testing.T) {
	process, ok := s.Engine.(engine.Process)
	if !ok || errors.Is(process.Resume(), errors.ErrUnsupported) {
		t.Skip("the engine is not a process of ours")
	}
	if err := errors.Join(process.Suspend(), process.Resume()); err != nil {
		t.Fatal(err)
	}
	s.accountsForTokens(t)
	if peak, err := process.PeakRSS(); err != nil || peak < 1<<19 {
		t.Errorf("PeakRSS = %d, %v", peak, err)
	}
}

func (s suite) stopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := s.Generate(ctx, request(1), func(engine.Delivery) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}
