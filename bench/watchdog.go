package bench

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// How long an engine may be silent, unless the configuration says otherwise.
const (
	betweenTokens   = time.Minute
	toLoadOrPrefill = 10 * time.Minute
	perPromptToken  = 100 * time.Millisecond // besides: a large model on a CPU prefills for hours
)

// A watchdog ends a context when an engine hangs.
type watchdog struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc
	given  time.Duration
}

// watch starts a watchdog for work that may begin with a prompt of so many tokens.
func (p *Plan) watch(ctx context.Context, work string, promptTokens int) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{cancel: cancel, given: p.Config.Timeout}
	w.timer = time.AfterFunc(cmp.Or(w.given, toLoadOrPrefill+time.Duration(promptTokens)*perPromptToken), func() {
		cancel(fmt.Errorf("the engine hung while %s, and was given up on; if it is only slow, raise --timeout", work))
	})
	return ctx, w
}

// feed says that a token has come.
func (w *watchdog) feed() { w.timer.Reset(cmp.Or(w.given, betweenTokens)) }

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}
