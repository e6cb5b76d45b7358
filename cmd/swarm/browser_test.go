//go:build browser

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
)

// tab is a page of headless Chromium.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func openTab(t testing.TB, address string) *tab {
	t.Helper()
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" {
		t.Fatal("these tests need chromium or google-chrome on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 1600), chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 3*swarmtest.Patience)
	t.Cleanup(cancel)
	b := &tab{t, ctx}
	b.do(chromedp.Navigate(address))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// follow clicks a link and waits for its page.
func (b *tab) follow(selector string) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector))); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// sees waits until an element shows a text. It fails if the page is loaded anew meanwhile.
func (b *tab) sees(selector, text string) {
	b.t.Helper()
	shows := fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, text)
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](shows, chromedp.WithPollingTimeout(swarmtest.Patience))); err != nil {
		b.t.Fatalf("%s never showed %q: %v\n%s", selector, text, err, b.eval("document.body.innerText"))
	}
}

// staysQuiet fails the test on any exception or refusal by the content security policy.
func (b *tab) staysQuiet() {
	ctx, stop := context.WithCancel(b.ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil {
				b.t.Errorf("the console says: %v", message)
			}
		}
	}()
	b.t.Cleanup(func() { stop(); <-done })
}

func TestBrowserFollowsALiveRun(t *testing.T) {
	m, release := heldModel(t)
	p := swarmtest.NewProject(t, "task.yaml", webPair).Use(m)
	s := startSite(p)
	b := openTab(t, s.printed)
	b.staysQuiet()
	b.sees("main", "No runs yet")
	history, err := chromedp.Run(b.ctx, chromedp.NavigationEntries())
	for _, entry := range history.Entries {
		if err != nil || strings.Contains(entry.URL, s.token) {
			t.Errorf("the tab's history has %s (%v)", entry.URL, err)
		}
	}

	run := p.Start("run", "task.yaml")
	b.sees("#runs", "running")
	b.follow("#runs a")
	b.sees("#task-first", "completed")
	b.sees("#task-second", "heard")
	b.do(chromedp.KeyEvent("j"))
	close(release)
	b.sees("#run-status", "completed")
	b.sees("#result", "The later answer.")
	run.Exits(0)
	b.sees(":focus", "first") // updates leave the reader's place alone
	b.follow("#task-second a")
	b.sees("#conversation", "The early answer.")
	b.follow(".brand")
	b.sees("#runs", "completed")
}

func TestBrowserKeepsTheTokenFromOtherPorts(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%d cookies", len(r.Cookies()))
	}))
	defer other.Close()
	b := openTab(t, startSite(swarmtest.NewProject(t)).printed)
	b.sees("main", "No runs yet")
	b.do(chromedp.Navigate(other.URL))
	swarmtest.Contains(t, b.eval("document.body.innerText"), "0 cookies")
}

func TestBrowserClicksAFigure(t *testing.T) {
	p := reportedProject(t)
	p.Run(1, "run", "task.yaml")
	p.Run(0, "report", "-o", "report.html")
	s := startSite(p)
	b := openTab(t, s.printed)
	b.staysQuiet()
	for _, address := range []string{s.base + "/runs/latest?token=" + s.token, "file://" + filepath.Join(p.Dir, "report.html")} {
		b.do(chromedp.Navigate(address))
		b.click("#result td button.traced")
		b.sees(":popover-open", "Source: market snapshot")
		b.do(chromedp.KeyEvent("\x1b"))
		b.click("#result li button.untraced")
		b.sees(":popover-open", "No source of this run has this figure")
		colour := "getComputedStyle(document.querySelector('button.%s')).color"
		if b.eval(fmt.Sprintf(colour, "traced")) == b.eval(fmt.Sprintf(colour, "untraced")) {
			t.Errorf("%s: an untraced figure does not stand out", address)
		}
		if n := b.eval("document.querySelectorAll('main img, main script, .prose a').length"); n != "0" {
			t.Errorf("%s: %s elements of the model's are alive", address, n)
		}
		if b.eval("(g => g.getBoundingClientRect().width > g.viewBox.baseVal.width + 1)(document.querySelector('svg.graph'))") != "false" {
			t.Errorf("%s: a small graph is blown up", address)
		}
		if margin := b.eval("parseInt(getComputedStyle(document.querySelector('.prose li > p')).marginTop)"); margin != "3" {
			t.Errorf("%s: the items of a list are %spx apart, like paragraphs", address, margin)
		}
		b.do(chromedp.EmulateViewport(360, 740))
		if b.eval("document.documentElement.scrollWidth > innerWidth") != "false" {
			t.Errorf("%s is wider than a phone", address)
		}
		b.do(chromedp.EmulateViewport(1280, 1600))
	}
}

func TestBrowserApprovesAndCancels(t *testing.T) {
	m, release := heldModel(t)
	p := swarmtest.NewProject(t, "task.yaml", webGated).Use(m)
	p.Run(3, "run", "task.yaml")
	s := startSite(p)
	b := openTab(t, s.base+"/runs/latest?token="+s.token)
	if at := b.eval("location.href"); !strings.HasSuffix(at, "/runs/"+p.Status().RunID) {
		t.Errorf("the page is at %s, where the next run would replace it", at)
	}
	b.do(chromedp.SendKeys(chromedp.CSS("textarea"), "just the US, thanks")) // with the letters of shortcuts
	b.click("#approval-second .primary")
	b.sees("#task-second", "running")
	swarmtest.Contains(t, p.Await(events.TaskApproved, "second").Body.Text, "just the US, thanks")

	b.eval("window.confirm = () => true")
	b.click("#cancel button")
	b.sees("#run-status", "cancelled")
	awaitEnd(p, swarm.Cancelled)
	close(release)
	p.Write("swarm.yaml", "providres: {}")
	b.click("#resume button")
	b.sees("#alert", "providres")
	p.Write("swarm.yaml", "{}")
	b.click("#resume button")
	b.sees("#result", "The later answer.")
	awaitEnd(p, swarm.Completed)

	s.Kill()
	b.sees("#connection", "No connection")
}

func TestBrowserRaisesABudget(t *testing.T) {
	m, release := heldModel(t)
	close(release)
	p := swarmtest.NewProject(t, "task.yaml", webPair).Use(m)
	p.Run(3, "run", "task.yaml", "--budget-tokens", "5")
	s := startSite(p)
	b := openTab(t, s.base+"/runs/latest?token="+s.token)
	b.do(chromedp.SendKeys(chromedp.CSS("[name=budget_tokens]"), "500000\r"))
	b.sees("#result", "The later answer.")
	b.sees("#stats", "of 500,000")
	awaitEnd(p, swarm.Completed)
}

// BenchmarkBrowserOpens times a page from the request to its load event, from a server that has not read the run yet.
func BenchmarkBrowserOpens(b *testing.B) {
	browser := openTab(b, "about:blank")
	for _, load := range webLoads {
		b.Run(load.name, func(b *testing.B) {
			p, cpu := load.build(b), time.Duration(0)
			for b.Loop() {
				b.StopTimer()
				s := startSite(p)
				b.StartTimer()
				browser.do(chromedp.Navigate(s.base + load.page + "?token=" + s.token))
				b.StopTimer()
				browser.sees("main", load.shows)
				s.Kill()
				cpu += s.ProcessState.UserTime() + s.ProcessState.SystemTime()
				b.StartTimer()
			}
			b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "server-cpu-ms/op")
			b.ReportMetric(float64(len(p.Events(""))), "events")
		})
	}
}

var webLoads = []struct {
	name, page, shows string
	build             func(*testing.B) *swarmtest.Project
}{
	{"100000-events", "/runs/latest", "1,000 of 1,000", func(b *testing.B) *swarmtest.Project { return loadedProject(b, 1000, 33) }},
	{"10000-tasks", "/runs/latest", "10,000 of 10,000", func(b *testing.B) *swarmtest.Project { return loadedProject(b, 10_000, 0) }},
	{"10000-runs", "/", "of 10,000", func(b *testing.B) *swarmtest.Project {
		p := loadedProject(b, 2, 0)
		log := p.Read(".swarm/latest/events.jsonl")
		for i := range 9999 {
			p.Write(fmt.Sprintf(".swarm/runs/2024-%04d/events.jsonl", i), log)
		}
		return p
	}},
}

// loadedProject has one real run of so many tasks, each with so many tool calls.
func loadedProject(b *testing.B, tasks, calls int) *swarmtest.Project {
	file, turns := "model: script/turns.yaml\nagents: [{id: a, tools: [read_file], max_iterations: 50}]\ntasks:\n", "turns:\n  default:\n"
	for i := range tasks {
		file += fmt.Sprintf("  - {id: t%d, agent_id: a, prompt_template: Study the notes.}\n", i)
	}
	for i := range calls {
		turns += fmt.Sprintf("    - calls: [{name: read_file, arguments: {path: notes-%d.md}}]\n", i)
	}
	p := swarmtest.NewProject(b, "task.yaml", file, "turns.yaml", turns+"    - The notes hold nothing new.\n")
	p.Run(0, "run", "task.yaml")
	return p
}
