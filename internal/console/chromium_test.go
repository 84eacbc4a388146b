package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// browser is a headless Chromium at a site. A script's exception, or anything that the content security policy blocks,
// fails the test.
type browser struct {
	*site
	ctx context.Context
}

var widths = []struct {
	name          string
	width, height int64
}{{"phone", 375, 740}, {"tablet", 820, 1180}, {"desktop", 1440, 900}}

func (s *site) browser() *browser {
	s.t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(peertest.Tool(s.t, "chromium", "chromium")),
		chromedp.DisableGPU, chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(2*time.Minute),
		// It calls nobody else.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("blink-settings", "primaryPointerType=4,availablePointerTypes=4"), // It has a mouse.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleException || message.Source == "security") {
				s.t.Errorf("in the browser: %s", message.Text)
			}
		}
	}()
	s.t.Cleanup(func() {
		if s.t.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
			s.t.Log("the browser shows", strings.Join(strings.Fields(text), " "))
			if shot, err := chromedp.Run(ctx, chromedp.CaptureScreenshot()); err == nil {
				save(s.t, s.t.Name()+".png", shot)
			}
		}
		cancel()
		release()
		<-heard
	})
	b := &browser{s, ctx}
	b.do(chromedp.EmulateViewport(1440, 900))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
}

// until waits for an expression to be true of a page that has loaded, whichever page that is by then.
func (b *browser) until(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	peertest.Eventually(b.t, expression, func() bool {
		holds, err := chromedp.Run(b.ctx,
			chromedp.Evaluate[bool]("document.readyState === 'complete' && Boolean("+expression+")"))
		return err == nil && holds
	})
}

func element(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q))",
		selector, text)
}

// see waits for a visible element with a text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until("%s", element(selector, text))
}

func (b *browser) lacks(selector, text string) {
	b.t.Helper()
	b.until("!%s", element(selector, text))
}

// click uses the mouse, so it misses what something else covers.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.see(selector, text)
	at := must.Get(chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element(selector, text)+")")))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// press sends each character with its key, as a keyboard does, so a shortcut types nothing.
func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys, func(e *input.DispatchKeyEventParams) {
		switch {
		case len(e.Key) != 1:
		case e.Type == kb.KeyDown:
			e.Text = e.Key
		case e.Type == kb.KeyChar:
			e.Modifiers = int64(kb.ModifierAlt) // KeyEvent leaves such a character out.
		}
	}))
}

// fill takes the names of visible fields and their values in turn.
func (b *browser) fill(fields ...string) {
	b.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		b.until("(e => e && (e.focus(), e.select(), true))(%s)", element("[name="+fields[i]+"]", ""))
		b.press(fields[i+1])
	}
}

// choose does not type, as a menu forgets the first letters if the machine is slow.
func (b *browser) choose(name, value string) {
	b.t.Helper()
	b.until(`(e => e && (e.value = %q, e.dispatchEvent(new Event("change", {bubbles: true})), e.value))(%s)`, value,
		element("select[name="+name+"]", ""))
}

func (b *browser) signIn(name string) {
	b.t.Helper()
	b.open("/login")
	b.fill("name", name, "password", password+"\r")
	b.see(".bar", "Sign out")
}

// flaws finds what would hinder a reader: a page wider than the window, a picture that failed, a control with no name.
const flaws = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && "the page scrolls sideways",
	document.querySelectorAll("h1").length !== 1 && "the page has not exactly one h1",
	...[...document.querySelectorAll(".scroll")].map(e => e.scrollWidth > e.clientWidth && "a table is cut off"),
	...[...document.images].map(e => e.checkVisibility() && e.complete && !e.naturalWidth && "no picture at " + e.src),
	...[...document.querySelectorAll("a, button, input, select, textarea")].map(e =>
		e.checkVisibility() && !(e.labels?.length || e.ariaLabel || e.textContent.trim()) && "no name on " + e.outerHTML),
	...[...document.querySelectorAll("[id]")].map(e => document.getElementById(e.id) !== e && "a second #" + e.id),
].filter(Boolean)`

// inspect checks the page at each width, and with -keep leaves a screenshot of each.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, w := range widths {
		b.do(chromedp.EmulateViewport(w.width, w.height))
		b.until("[...document.images].every(e => e.complete || !e.checkVisibility() || e.getBoundingClientRect().top > " +
			"innerHeight)")
		if found := must.Get(chromedp.Run(b.ctx, chromedp.Evaluate[[]string](flaws))); len(found) > 0 {
			b.t.Errorf("%s at %s width: %s", name, w.name, strings.Join(found, "; "))
		}
		if *keep != "" {
			b.until("(scrollTo(0, 0), true)")
			save(b.t, name+"-"+w.name+".png", must.Get(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))))
		}
	}
}

func save(t *testing.T, name string, content []byte) {
	t.Helper()
	if *keep != "" {
		must.Do(os.MkdirAll(*keep, 0o750))
		must.Do(os.WriteFile(filepath.Join(*keep, name), content, 0o600))
	}
}
