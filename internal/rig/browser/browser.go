// Package browser drives a real, headless Chromium for tests. It stands apart from rig so that
// only the tests that need a browser link one's driver.
package browser

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"driftless/internal/rig"
)

// Tab is one page of a browser with an empty profile. A failed step ends the test.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

// New starts a browser, which ends with the test. A script's exception or a breach of the content
// security policy fails the test.
func New(t testing.TB) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(rig.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root otherwise.
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	rig.Check(t, chromedp.Do(ctx))
	tab := &Tab{t: t, ctx: ctx}
	go tab.listen(chromedp.Console(ctx))
	t.Cleanup(func() {
		tab.mu.Lock()
		defer tab.mu.Unlock()
		for _, complaint := range tab.complaints {
			t.Errorf("the browser says: %s", complaint)
		}
	})
	return tab
}

func (b *Tab) listen(console func(func(chromedp.ConsoleMessage, error) bool)) {
	for message, err := range console {
		// The browser also logs each answer that is no success, which tests ask for on purpose.
		if err == nil && (message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy")) {
			b.mu.Lock()
			b.complaints = append(b.complaints, message.Text)
			b.mu.Unlock()
		}
	}
}

func run[T any](b *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](b *Tab, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := run(b, action)
	if err != nil {
		b.t.Fatalf("%s: %v; the page says:\n%s", what, err, b.Text("body"))
	}
	return result
}

// Open loads a page.
func (b *Tab) Open(url string) {
	b.t.Helper()
	must(b, "open "+url, chromedp.Navigate(url))
}

// Click clicks what a CSS selector names, once it is there and nothing covers it. Finding and
// clicking are one step, because a live page could replace it between two.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	rig.Eventually(b.t, selector+" to be clicked", func() bool {
		return b.Holds(fmt.Sprintf(`(target => {
			target?.scrollIntoView({ block: "center" });
			const box = target?.getClientRects()[0];
			if (!box || !target.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
			target.focus();
			target.click();
			return true;
		})(document.querySelector(%q))`, selector))
	})
}

// Follow clicks a link or a form's button, and waits until the page that it leads to has loaded.
func (b *Tab) Follow(selector string) {
	b.t.Helper()
	b.Holds("window.left = true")
	b.Click(selector)
	b.until("the page that "+selector+" leads to", `!window.left && document.readyState === "complete"`)
}

// AwaitFocus waits until what a CSS selector names has the focus: autofocus comes after a page's load.
func (b *Tab) AwaitFocus(selector string) {
	b.t.Helper()
	b.until(selector+" to have the focus", fmt.Sprintf("document.activeElement?.matches(%q)", selector))
}

// until waits for a JavaScript condition.
func (b *Tab) until(what, condition string) {
	b.t.Helper()
	rig.Eventually(b.t, what, func() bool {
		holds, _ := run(b, chromedp.Evaluate[bool]("Boolean("+condition+")")) // It fails while one page gives way to the next.
		return holds
	})
}

// Type presses keys, wherever the focus is. "\r" is Enter, and "\t" is Tab.
func (b *Tab) Type(keys string) {
	b.t.Helper()
	must(b, "type", chromedp.KeyEvent(keys))
}

// Holds evaluates a JavaScript condition.
func (b *Tab) Holds(condition string) bool {
	b.t.Helper()
	return must(b, condition, chromedp.Evaluate[bool]("Boolean("+condition+")"))
}

// Text returns the visible text of what a CSS selector names, or "" if nothing has that name now.
func (b *Tab) Text(selector string) string {
	// It fails while one page gives way to the next, and there is no text then.
	text, _ := run(b, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q)?.innerText ?? ''", selector)))
	return text
}

// Await waits until what a CSS selector names shows the text.
func (b *Tab) Await(selector, text string) {
	b.t.Helper()
	seen := false
	defer func() {
		if !seen {
			b.t.Logf("the page says:\n%s", b.Text("body"))
		}
	}()
	rig.Eventually(b.t, fmt.Sprintf("%s to show %q", selector, text), func() bool { return strings.Contains(b.Text(selector), text) })
	seen = true
}

// Look sets the window's width and its colour scheme, "light" or "dark".
func (b *Tab) Look(width int64, scheme string) {
	b.t.Helper()
	must(b, "resize", chromedp.EmulateViewport(width, 800))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	rig.Check(b.t, err)
}

// Screenshot writes the whole page to a PNG file.
func (b *Tab) Screenshot(path string) {
	b.t.Helper()
	rig.Check(b.t, os.WriteFile(path, must(b, "screenshot", chromedp.FullScreenshot(100)), 0o600))
}
