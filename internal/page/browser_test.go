package page_test

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/decodebench/decodebench/internal/testkit"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the pages")

// A browser is a headless Chromium that can resolve no name. Its test fails if a page writes to the
// console, or asks for anything but the pages that were visited.
type browser struct {
	t   *testing.T
	ctx context.Context

	mutex            sync.Mutex
	visited, console []string
	requested        []string
}

func newBrowser(t *testing.T) *browser {
	b := &browser{t: t}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.StartTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	limited, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	allocator, release := chromedp.NewExecAllocator(limited, options...)
	ctx, closeTab := chromedp.NewContext(allocator, chromedp.WithListener(b.hear))
	b.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		release()
		stop()
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if len(b.console) > 0 || !slices.Equal(slices.Compact(b.requested), slices.Compact(b.visited)) {
			t.Errorf("the console has %q, and the requests for %q were %q", b.console, b.visited, b.requested)
		}
	})
	return b
}

func (b *browser) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL != "data:," {
			b.requested = append(b.requested, e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.console = append(b.console, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		b.console = append(b.console, fmt.Sprint("a call of console.", e.Type))
	case *log.EventEntryAdded:
		b.console = append(b.console, e.Entry.Text)
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) visit(address string) {
	b.t.Helper()
	b.visited = append(b.visited, address)
	b.do(chromedp.EmulateViewport(1200, 800), chromedp.Navigate(address))
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

// eval returns a script's value as text.
func (b *browser) eval(script string) string {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	testkit.Must(b.t, err)
	return got
}

func (b *browser) expect(script string, want any) {
	b.t.Helper()
	if got := b.eval(script); got != fmt.Sprint(want) {
		b.t.Errorf("%s is %q, not %v", script, got, want)
	}
}

func (b *browser) expectCount(selector string, want int) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.querySelectorAll(%q).length", selector), want)
}

func (b *browser) choose(id, value string) {
	b.eval(fmt.Sprintf(`(s => { s.value = %q; s.dispatchEvent(new Event("change")) })(document.getElementById(%q))`, value, id))
}

// checkLooks tries the other theme and a phone's width.
func (b *browser) checkLooks(name string) {
	b.t.Helper()
	const background = "getComputedStyle(document.body).backgroundColor"
	first := b.eval(background)
	b.screenshot(name + "-light")
	if b.do(chromedp.Click(chromedp.ID("theme"))); b.eval(background) == first {
		b.t.Error("the theme did not change")
	}
	b.screenshot(name + "-dark")
	b.do(chromedp.Click(chromedp.ID("theme")), chromedp.EmulateViewport(360, 740))
	b.expect("document.documentElement.scrollWidth <= innerWidth", true)
	b.screenshot(name + "-phone")
}

func (b *browser) screenshot(name string) {
	if *screenshots != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		testkit.Must(b.t, err)
		testkit.Must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}
