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

	"github.com/decodebench/decodebench/internal/textfile"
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

// A Reporter keeps the user informed while a command works.
type Reporter struct{ Out io.Writer }

// Tell writes one line.
func (r Reporter) Tell(line string) {
	_, _ = fmt.Fprintln(r.Out, textfile.Printable(line)) // progress is not worth failing for
}

// Begin returns the display that suits the output. Nothing is ever coloured, so NO_COLOR is taken to
// ask for no escape codes at all.
func (r Reporter) Begin() Display {
	if file, ok := r.Out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("NO_COLOR") == "" {
		return &bar{out: file}
	}
	return &lines{Reporter: r}
}

func describe(activity string, left time.Duration) string {
	if left <= 0 {
		return activity
	}
	return fmt.Sprintf("%v left, %s", (left + time.Second - 1).Truncate(time.Second), activity)
}

type lines struct {
	Reporter
	next time.Duration
}

func (l *lines) Show(activity string, elapsed, left time.Duration) {
	if elapsed >= l.next {
		l.next = elapsed + max(lineInterval, elapsed/20)
		l.Tell(fmt.Sprintf("[%v] %s", elapsed.Round(time.Second), describe(activity, left)))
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
	b.text.Store(" " + textfile.Printable(describe(activity, left)))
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
