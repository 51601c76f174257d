package embedded

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

func TestUIGuards(t *testing.T) {
	s := start(t, Options{})
	execute(t, s.Client(), "g", gate)
	const signal = "/api/v1/namespaces/default/workflows/g/signal/other"
	for _, c := range []struct {
		method, path, host, origin string
		status                     int
		want                       string
	}{
		{"GET", "/", "", "", 200, "<!doctype html>"},
		{"GET", "/", "localhost:9000", "", 200, "<!doctype html>"},
		{"GET", "/render?content=**bold**", "[::1]", "", 200, "<strong>bold</strong>"},
		{"GET", "/api/v1/settings", "", "", 200, `"DisableNewsFetch":true`},
		{"GET", "/api/v1/namespaces/default/workflows/g", "", "", 200, "WORKFLOW_EXECUTION_STATUS_RUNNING"},
		{"POST", signal, "", s.UI(), 200, ""},
		{"POST", signal, "", "http://example.com", 403, ""},
		{"GET", "/", "example.com", "", 403, "only as localhost"},
		{"GET", "/api/v1/namespaces", "localhost.example.com", "", 403, "only as localhost"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, s.UI()+c.path, strings.NewReader("{}"))
		must(t, err)
		request.Host = c.host
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != c.status || !strings.Contains(string(body), c.want) {
			t.Errorf("%+v: got %d %.200s", c, response.StatusCode, body)
		}
	}
}

func TestOtherSitesMayOnlyLinkToPages(t *testing.T) {
	s := start(t, Options{})
	for path, want := range map[string]int{"/namespaces/default/workflows": 200, "/render?content=<form>": 403, "/api/v1/namespaces": 403} {
		for _, site := range []string{"cross-site", "same-site"} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.UI()+path, nil)
			must(t, err)
			request.Header = http.Header{"Sec-Fetch-Site": {site}, "Origin": {"http://127.0.0.1:1"}}
			response, err := http.DefaultClient.Do(request)
			must(t, err)
			must(t, response.Body.Close())
			if response.StatusCode != want || response.Header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s from a %s page: got %d %v", path, site, response.StatusCode, response.Header)
			}
		}
	}
}

func TestUISendsASignal(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip("needs chromium on PATH")
	}
	s := start(t, Options{})
	work(t, s.Client())
	openGate(t, s.Client(), "g")
	run := s.Client().GetWorkflow(t.Context(), "g", "")

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	var requests logBuffer
	must(t, chromedp.Do(ctx))
	must(t, chromedp.Listen(ctx, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok {
			_, _ = fmt.Fprintln(&requests, e.Request.URL)
		}
	}))
	// The page keeps hidden copies of its controls, and its menus fade out over
	// others, so act on the visible element rather than on a place.
	act := func(selector, method string) {
		t.Helper()
		script := fmt.Sprintf(`[...document.querySelectorAll(%q)]
			.filter(e => e.checkVisibility({visibilityProperty: true})).slice(0, 1).map(e => e.%s()).length`, selector, method)
		eventually(t, selector+" shows", func() bool {
			found, err := chromedp.Run(ctx, chromedp.Evaluate[int](script))
			must(t, err)
			return found > 0
		})
	}
	const dialog = "#signal-confirmation-modal "
	must(t, chromedp.Do(ctx, chromedp.Navigate(s.UI()+"/namespaces/default/workflows/g/"+run.GetRunID()+"/history")))
	act(`[aria-controls="workflow-actions"]:enabled`, "click")
	act(`[data-testid="signal-button"]`, "click")
	act(dialog+"button:has(#signal-select)", "click")
	act(dialog+`[role="option"]:last-of-type`, "click") // the first is for typing a name
	act(dialog+".cm-content", "focus")
	must(t, chromedp.Do(ctx, chromedp.KeyEvent(`"yes"`)))
	act(dialog+`[data-testid="confirm-modal-button"]:enabled`, "click")
	wantAnswer(t, run)

	if !strings.Contains(requests.String(), "/signal/answer") {
		t.Errorf("the signal is not among the requests:\n%s", &requests)
	}
	for url := range strings.Lines(requests.String()) {
		if strings.HasPrefix(url, "http") && !strings.HasPrefix(url, s.UI()+"/") {
			t.Errorf("the page asked for %s", url)
		}
	}
}
