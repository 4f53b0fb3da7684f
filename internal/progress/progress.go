// Package progress shows how far long work has come: a bar on a terminal, and plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const (
	// lineInterval keeps a CI log short.
	lineInterval = 5 * time.Second
	// refreshInterval is slow, because drawing takes a core from the engine under test.
	refreshInterval = 500 * time.Millisecond
	barSteps        = 1000
	barWidth        = 24
)

// A Display shows one piece of work.
type Display interface {
	// Show says what is happening, after some time and with some left: 0 if that is unknown.
	Show(activity string, elapsed, left time.Duration)
	// Close clears the display.
	Close()
}

// New returns the display that suits w.
func New(w io.Writer) Display {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &bar{out: w}
	}
	return &lines{out: w}
}

func describe(activity string, left time.Duration) string {
	if left <= 0 {
		return activity
	}
	return fmt.Sprintf("%v left, %s", (left + time.Second - 1).Truncate(time.Second), activity)
}

type lines struct {
	out  io.Writer
	next time.Duration
}

func (l *lines) Show(activity string, elapsed, left time.Duration) {
	if elapsed >= l.next {
		l.next = elapsed + max(lineInterval, elapsed/20)
		_, _ = fmt.Fprintf(l.out, "[%v] %s\n", elapsed.Round(time.Second), describe(activity, left)) // progress is not worth failing for
	}
}

func (*lines) Close() {}

type bar struct {
	out       io.Writer
	container *mpb.Progress // nil until there is something to show
	bar       *mpb.Bar
	text      atomic.Value
}

func (b *bar) Show(activity string, elapsed, left time.Duration) {
	b.text.Store(" " + describe(activity, left))
	if b.container == nil {
		b.container = mpb.New(mpb.WithOutput(b.out), mpb.WithRefreshRate(refreshInterval))
		b.bar = b.container.AddBar(barSteps, mpb.BarWidth(barWidth),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return b.text.Load().(string) })))
	}
	if left > 0 { // the bar never fills, or it would end before the work does
		b.bar.SetCurrent(int64((barSteps - 1) * elapsed.Seconds() / (elapsed + left).Seconds()))
	}
}

func (b *bar) Close() {
	if b.container != nil {
		b.bar.Abort(true)
		b.container.Wait()
		b.container = nil
	}
}
