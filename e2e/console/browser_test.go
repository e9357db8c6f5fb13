package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
)

var stopChromium = func() {}

func TestMain(m *testing.M) {
	m.Run()
	stopChromium()
}

// chromium starts the one browser that the tests share. It can reach only loopback.
var chromium = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WSURLReadTimeout(harness.Patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("hide-scrollbars", true),
	)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator) // it ends with the allocator
	stopChromium = release
	return ctx, chromedp.Do(ctx)
})

// browser is a tab with cookies of its own. Anything that a page logs as an
// error fails the test.
type browser struct {
	t    *testing.T
	ctx  context.Context //nolint:containedctx // it is the tab
	base string

	mu     sync.Mutex
	logged []string
}

func newBrowser(t *testing.T, base string) *browser {
	t.Helper()
	harness.Need(t, "chromium")
	shared, err := chromium()
	require.NoError(t, err)
	ctx, closeTab := chromedp.NewContext(shared, chromedp.WithNewBrowserContext())
	b := &browser{t: t, ctx: ctx, base: base}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				b.mu.Lock()
				b.logged = append(b.logged, message.Text)
				b.mu.Unlock()
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		require.Empty(t, b.takeErrors(), "the browser's console")
	})
	b.do(chromedp.EmulateViewport(1360, 900))
	return b
}

// takeErrors returns what has been logged, which then no longer fails the test.
func (b *browser) takeErrors() (logged []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	logged, b.logged = b.logged, nil
	return logged
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// script fills each %s of some JavaScript with a string literal.
func script(format string, texts ...string) string {
	literals := make([]any, len(texts))
	for i, text := range texts {
		literals[i], _ = json.Marshal(text) // a string always encodes
	}
	return fmt.Sprintf(format, literals...)
}

// await returns the first value of an expression that is not zero, on whichever
// page is up and ready by then.
func await[T comparable](b *browser, expression string) T {
	b.t.Helper()
	var zero T
	for deadline := time.Now().Add(harness.Patience); ; time.Sleep(25 * time.Millisecond) {
		value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](`"ready" in document.body.dataset && (`+expression+`)`))
		if err == nil && value != zero {
			return value
		}
		if time.Now().After(deadline) {
			page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
			require.FailNow(b.t, "gave up waiting", "%s\n%v\n%s", expression, err, page)
		}
	}
}

func (b *browser) until(format string, texts ...string) {
	b.t.Helper()
	await[bool](b, "Boolean("+script(format, texts...)+")")
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
	b.until("true")
}

// logIn follows the kind of link that the demo prints.
func (b *browser) logIn(token string) {
	b.t.Helper()
	b.open("/login#" + token)
	b.until(`location.href === %s`, b.base+"/")
}

// visible is the first element in view that matches a selector and holds a text.
const visible = `[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.innerText.includes(%s))`

// see waits for a text, and returns all of the element that holds it.
func (b *browser) see(selector, text string) string {
	b.t.Helper()
	return await[string](b, script(visible+`?.innerText`, selector, text))
}

func (b *browser) count(selector string) int {
	b.t.Helper()
	return await[int](b, script(`1 + [...document.querySelectorAll(%s)].filter(e => e.checkVisibility()).length`, selector)) - 1
}

// click clicks the link, button or label that says something, with the mouse.
func (b *browser) click(text string) {
	b.t.Helper()
	b.clickOn(":is(main, nav) :is(a, button, label, summary)", text)
}

func (b *browser) clickOn(selector, text string) {
	b.t.Helper()
	at := await[[2]float64](b, script(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect(), at = [box.x + box.width / 2, box.y + box.height / 2];
		return !e.ariaBusy && e.contains(document.elementFromPoint(...at)) && at;
	})(`+visible+`)`, selector, text))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// fill types over what a field holds.
func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.until(`(e => (e.focus(), e.select(), true))(`+visible+`)`, "[name="+name+"]", "")
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(b.t, err)
}

// next goes on to a wizard's next step.
func (b *browser) next(step string) {
	b.t.Helper()
	b.click("Next")
	b.see(".stepper [aria-current]", step)
}

// confirm says yes to the question that an action asks first.
func (b *browser) confirm() {
	b.t.Helper()
	b.clickOn("dialog .danger", "")
}
