package inbox

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paraph-go/paraph/internal/testkit/e2etest"
)

var shots = flag.String("shots", "", "a folder for screenshots")

func TestMain(m *testing.M) { e2etest.Main(m) }

var chromium = e2etest.Shared(func(t testing.TB) context.Context {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(e2etest.Need(t, "chromium")), chromedp.UserDataDir(t.TempDir()), chromedp.StartTimeout(e2etest.Patience),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.IgnoreCertErrors) // the proxies' certificate is a test's
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx); cancel() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
})

// tab is one person's browser, with cookies of its own.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// newTab fails the test if a script throws, or the content security policy has to step in.
func newTab(t *testing.T) *tab { return newTabOf(t, true) }

// newTabOf holds only our own pages to that.
func newTabOf(t *testing.T, ours bool) *tab {
	e2etest.Need(t, "chromium")
	ctx, cancel := chromedp.NewContext(chromium(t), chromedp.WithNewBrowserContext())
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil {
				return
			}
			if ours && (m.IsException() || m.Source == "security" && !strings.Contains(m.String(), "certificate")) {
				t.Errorf("the browser's console: %s", m)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1180, 800))
	return b
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, e2etest.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

func (b *tab) open(address string) { b.t.Helper(); b.do(chromedp.Navigate(address)) }

// load does something that leads to another page, and waits for that page.
func (b *tab) load(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.eval(`window.old = "yes"`)
	b.do(step)
	b.until(`!window.old && document.readyState === "complete"`)
}

func (b *tab) click(selector string) { b.t.Helper(); b.load(chromedp.Click(chromedp.CSS(selector))) }

// press goes to an element by the Tab key alone, and presses Enter there.
func (b *tab) press(selector string) {
	b.t.Helper()
	for tabs := 0; b.eval("document.activeElement.matches("+strconv.Quote(selector)+")") != "true"; tabs++ {
		if tabs > 30 {
			b.t.Fatalf("the keyboard does not reach %s", selector)
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.load(chromedp.KeyEvent(kb.Enter))
}

// fill types over what a field holds.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.eval(`document.querySelector(` + strconv.Quote(selector) + `).value = ""`)
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("String("+expression+")"))
}

func (b *tab) is(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Fatalf("%s is %q, want %q, on:\n%s", expression, got, want, b.eval("document.body.innerText"))
	}
}

// until waits for a condition in the page. An error means that a page is loading.
func (b *tab) until(condition string) {
	b.t.Helper()
	e2etest.Eventually(b.t, condition, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		return err == nil && holds
	})
}

func (b *tab) await(text string) {
	b.t.Helper()
	b.until("document.body.innerText.includes(" + strconv.Quote(text) + ")")
}

func (b *tab) shows(texts ...string) {
	b.t.Helper()
	page := b.eval("document.body.innerText")
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.t.Fatalf("%q is not in:\n%s", text, page)
		}
	}
}

func (b *tab) lacks(texts ...string) {
	b.t.Helper()
	page := b.eval("document.documentElement.outerHTML")
	for _, text := range texts {
		if strings.Contains(page, text) {
			b.t.Fatalf("%q is in:\n%s", text, page)
		}
	}
}

// look checks that the page fits a phone in the dark and a desk in the light, and that its fields have labels.
func (b *tab) look(name string) {
	b.t.Helper()
	b.is(`[...document.querySelectorAll("input, textarea, select")].filter((e) => !e.labels.length && !e.ariaLabel).map((e) => e.name)`, "")
	var backgrounds []string
	for _, screen := range []struct {
		scheme string
		width  int64
	}{{"dark", 360}, {"light", 1180}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		if err != nil {
			b.t.Fatal(err)
		}
		b.do(chromedp.EmulateViewport(screen.width, 800))
		if *shots != "" {
			if err := os.WriteFile(filepath.Join(*shots, name+"-"+screen.scheme+".png"), run(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
				b.t.Fatal(err)
			}
		}
		b.is("document.documentElement.scrollWidth", strconv.FormatInt(screen.width, 10))
		backgrounds = append(backgrounds, b.eval("getComputedStyle(document.body).backgroundColor"))
	}
	if backgrounds[0] == backgrounds[1] {
		b.t.Errorf("%s looks the same in light and dark", name)
	}
}
