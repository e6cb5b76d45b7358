package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
)

// site is a running swarm serve.
type site struct {
	*swarmtest.Process
	t                    testing.TB
	printed, base, token string
}

func startSite(p *swarmtest.Project, flags ...string) *site {
	p.T.Helper()
	s := &site{Process: p.Start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...), t: p.T}
	for deadline := time.Now().Add(swarmtest.Patience); !strings.HasSuffix(s.Out.String(), "\n"); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.T.Fatalf("swarm serve printed no address: %s", s.Err.String())
		}
	}
	s.printed = strings.TrimSpace(s.Out.String())
	s.base, s.token, _ = strings.Cut(s.printed, "/?token=")
	return s
}

// open sends "METHOD /path" with the token, unless headers (name, value, ...) replace it.
func (s *site) open(request, body string, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, s.base+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	client := http.Client{Timeout: swarmtest.Patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	return response
}

// ask is open that requires a status and reads the answer.
func (s *site) ask(status int, request, body string, headers ...string) (string, http.Header) {
	s.t.Helper()
	response := s.open(request, body, headers...)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Fatalf("%s %v: status %d, want %d (%v)\n%.2000s", request, headers, response.StatusCode, status, err, answer)
	}
	return string(answer), response.Header
}

// has requires the status and each piece of the answer, which it returns.
func (s *site) has(status int, request, body string, pieces ...string) string {
	s.t.Helper()
	answer, _ := s.ask(status, request, body)
	swarmtest.Contains(s.t, answer, pieces...)
	return answer
}

// awaitEnd waits for a run that the server resumed, and lets its process finish with the folder.
func awaitEnd(p *swarmtest.Project, status swarm.Status) {
	p.T.Helper()
	if _, ok := swarmtest.Await(p.RunDir(), func(e *events.Event) bool {
		return e.Type == events.RunCompleted && e.Data.Status == string(status) && !events.Live(p.RunDir())
	}); !ok {
		p.T.Fatalf("the run did not end as %s: %+v", status, p.Status())
	}
}

const (
	webPair = `
name: pair
agents: [{id: a, tools: [write_file]}]
tasks:
  - {id: first, agent_id: a, prompt_template: first}
  - {id: second, agent_id: a, prompt_template: second, depends_on: [first]}
`
	webGated = `
name: gated
agents: [{id: a}]
tasks:
  - {id: first, agent_id: a, prompt_template: first}
  - {id: second, agent_id: a, prompt_template: second, depends_on: [first], approval: true}
`
)

// heldModel answers at once, but for the task "second", which waits for release.
func heldModel(t *testing.T) (m *swarmtest.Model, release chan struct{}) {
	release = make(chan struct{})
	return swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if strings.Contains(c.Messages[1].Content, "second") {
			held(c, release)
			return swarmtest.Reply{Text: "The later answer."}
		}
		return swarmtest.Reply{Text: "The early answer."}
	}), release
}

func TestServeAdmitsOnlyItsOwnUser(t *testing.T) {
	t.Parallel()
	s := startSite(swarmtest.NewProject(t))
	for _, request := range []string{"GET /", "GET /api/runs", "GET /metrics", "GET /runs/latest", "POST /api/runs/latest/cancel", "GET /?token=wrong", "GET /api/runs?token=" + s.token} {
		s.ask(http.StatusUnauthorized, request, "", "Authorization", "")
		s.ask(http.StatusUnauthorized, request, "", "Authorization", "Bearer "+s.token[1:])
	}
	s.ask(http.StatusForbidden, "GET /api/runs", "", "Host", "rebound.example")
	s.ask(http.StatusForbidden, "GET /api/runs", "", "Host", "localhost.example:80")
	s.ask(http.StatusOK, "GET /api/runs", "", "Host", "localhost:9000") // a tunnel
	s.ask(http.StatusForbidden, "POST /api/runs/latest/cancel", "", "Origin", "http://127.0.0.1:1")
	s.ask(http.StatusForbidden, "POST /api/runs/latest/cancel", "", "Sec-Fetch-Site", "same-site")
	s.ask(http.StatusForbidden, "GET /api/runs", "", "Origin", "null")

	_, header := s.ask(http.StatusSeeOther, "GET //elsewhere.example/?q=x&token="+s.token, "", "Authorization", "")
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil || len(cookie.Path) < 20 || strings.Contains(cookie.Path, s.token) {
		t.Fatalf("another port could guess the path of %v (%v)", cookie, err)
	}
	if to := header.Get("Location"); to != cookie.Path+"elsewhere.example/?q=x" {
		t.Errorf("redirected to %q", to)
	}
	if refused, _ := s.ask(http.StatusUnauthorized, "GET /", "", "Authorization", ""); strings.Contains(refused, cookie.Path) {
		t.Error("a stranger is told the cookie's path")
	}
	s.ask(http.StatusUnauthorized, "GET "+cookie.Path, "", "Authorization", "")
	swarmtest.Contains(t, header.Get("Set-Cookie"), "HttpOnly", "SameSite=Strict")
	page, header := s.ask(http.StatusOK, "GET "+cookie.Path, "", "Authorization", "", "Cookie", cookie.Name+"="+cookie.Value)
	swarmtest.Contains(t, page, "No runs yet")
	swarmtest.Contains(t, fmt.Sprint(header), "default-src 'none'; script-src 'self'", "no-referrer", "nosniff")
	if strings.Contains(page, s.token) {
		t.Error("the page holds the token")
	}
}

func TestServeFlags(t *testing.T) {
	t.Parallel()
	p := swarmtest.NewProject(t, "short", "abc\n", "saved", "\ufeffa-token-from-an-editor\r\n")
	swarmtest.Contains(t, p.Run(2, "serve", "--listen", "0.0.0.0:0").Err.String(), "loopback only")
	swarmtest.Contains(t, p.Run(2, "serve", "--listen", "127.0.0.1:0", "--token-file", "short").Err.String(), "16 to 512")
	if s := startSite(p, "--token-file", "saved"); s.token != "a-token-from-an-editor" {
		t.Errorf("token %q", s.token)
	}
	first := startSite(p, "--token-file", "made")
	if info, err := os.Stat(filepath.Join(p.Dir, "made")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	swarmtest.Contains(t, p.Run(2, "serve", "--listen", strings.TrimPrefix(first.base, "http://")).Err.String(), "in use")
	if err := first.Process.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	first.Exits(0)
	if again := startSite(p, "--token-file", "made"); again.token != first.token {
		t.Error("the token changed with a restart")
	}
}

func TestServeStreamsFromTheLastEventSeen(t *testing.T) {
	t.Parallel()
	m, release := heldModel(t)
	p := swarmtest.NewProject(t, "task.yaml", webPair).Use(m)
	s, run := startSite(p), p.Start("run", "task.yaml")
	seen := p.Await(events.TaskStarted, "second")
	id := seen.RunID
	s.has(http.StatusOK, "GET /metrics", "", `swarm_runs{status="running"} 1`, `swarm_tokens{kind="input"} 10`+"\n",
		`swarm_run_tasks{run="`+id+`",status="running"} 1`, `swarm_run_heartbeat_age_seconds{run="`+id+`"}`)

	stream := s.open("GET /api/runs/latest/events?after=1", "", "Last-Event-ID", fmt.Sprint(seen.Seq-1))
	defer stream.Body.Close()
	next, ended := seen.Seq, false
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if seq, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
			if seq != fmt.Sprint(next) {
				t.Fatalf("event %s came where %d belongs", seq, next)
			}
			if next++; next == seen.Seq+1 {
				close(release) // all that follows is live
			}
		}
		ended = ended || lines.Text() == "event: end"
	}
	run.Exits(0)
	if logged := int64(len(p.Events(""))); !ended || next-1 != logged {
		t.Errorf("the stream reached event %d of %d; ended: %v", next-1, logged, ended)
	}
	s.has(http.StatusOK, "GET /api/runs/"+id[:12], "", `"status":"completed"`, `"result":"The later answer."`)
	s.has(http.StatusBadRequest, "GET /api/runs/latest/events?after=x", "", "seq of an event")
	if metrics := s.has(http.StatusOK, "GET /metrics", "", `swarm_runs{status="completed"} 1`, `swarm_tokens{kind="output"} 10`+"\n"); strings.Contains(metrics, id) {
		t.Errorf("a run that has ended still has series:\n%s", metrics)
	}
}

func TestServeCancelsAndResumesARunThatOutlivesIt(t *testing.T) {
	t.Parallel()
	m, release := heldModel(t)
	p := swarmtest.NewProject(t, "task.yaml", webPair).Use(m)
	s, run := startSite(p), p.Start("run", "task.yaml")
	p.Await(events.TaskStarted, "second")
	s.has(http.StatusConflict, "POST /api/runs/latest/resume", "", "is live")
	run.Kill()
	s.has(http.StatusOK, "GET /runs/latest", "", "This run was interrupted.", "Resume</button>")
	s.has(http.StatusOK, "GET /metrics", "", `swarm_runs{status="stale"} 1`)
	s.has(http.StatusOK, "POST /api/runs/latest/resume", "", `"live":true`)
	s.has(http.StatusOK, "POST /api/runs/latest/cancel", "")
	awaitEnd(p, swarm.Cancelled)

	s.has(http.StatusConflict, "POST /api/runs/latest/resume", `{"budget_tokens":0}`, "above 0")
	s.has(http.StatusBadRequest, "POST /api/runs/latest/resume", `{"budget":5}`, "budget")
	s.has(http.StatusOK, "POST /api/runs/latest/resume", `{"budget_tokens":900000}`)
	s.Kill()
	close(release)
	awaitEnd(p, swarm.Completed)
	s = startSite(p)
	s.has(http.StatusOK, "GET /runs/latest", "", "interrupted ×1", "tokens of 900,000")
	s.has(http.StatusOK, "GET /api/runs/latest/tasks/second", "", `"outcome":"interrupted"`, `"outcome":"completed"`)
}

func TestServeDecides(t *testing.T) {
	t.Parallel()
	m, release := heldModel(t)
	close(release)
	p := swarmtest.NewProject(t, "task.yaml", webGated).Use(m)
	s := startSite(p)
	p.Run(3, "run", "task.yaml")
	s.has(http.StatusConflict, "POST /api/runs/latest/tasks/first/approve", "", "not waiting")
	s.has(http.StatusRequestEntityTooLarge, "POST /api/runs/latest/tasks/second/approve", `{"note":"`+strings.Repeat("x", 70_000)+`"}`)
	s.has(http.StatusOK, "POST /api/runs/latest/tasks/second/reject", `{"note":"too costly"}`, `"live":false`)
	s.has(http.StatusOK, "GET /runs/latest/tasks/second", "", "rejected by the user: too costly")

	p.Run(3, "run", "task.yaml")
	p.Write("swarm.yaml", "providres: {}")
	s.has(http.StatusConflict, "POST /api/runs/latest/resume", "", "providres")
	p.Write("swarm.yaml", "{}")
	s.has(http.StatusOK, "POST /api/runs/latest/tasks/second/approve", `{"note":"be brief","resume":true}`, `"live":true`)
	awaitEnd(p, swarm.Completed)
	calls := m.Calls()
	swarmtest.Contains(t, calls[len(calls)-1].Raw, "be brief")

	s.has(http.StatusOK, "GET /api/runs?q=gated+completed", "", `"total":1`)
	s.has(http.StatusOK, "GET /api/runs?limit=1&offset=1", "", `"total":2`, `"status":"failed"`)
	s.has(http.StatusBadRequest, "GET /api/runs?limit=0", "", "from 1 to 1000")
}

func TestServeShowsFilesInertly(t *testing.T) {
	t.Parallel()
	const name, page = "out/a b#?.html", "<html><script>alert(1)</script>\u202e78.40"
	m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		if c.Turn() == 0 {
			return swarmtest.Tool("write_file", "path", name, "content", page).And("write_file", "path", "x.bin", "content", "\x00\x01")
		}
		return swarmtest.Reply{Text: page}
	})
	p := swarmtest.NewProject(t, "task.yaml", webPair).Use(m)
	p.Run(0, "run", "task.yaml")
	s, files := startSite(p), "/api/runs/"+p.Status().RunID+"/tasks/first/files/"
	link := files + (&url.URL{Path: name}).EscapedPath()
	if shown := s.has(http.StatusOK, "GET /runs/latest/tasks/first", "", `href="`+link+`"`, `id="call-1"`, "&lt;script&gt;"); strings.Contains(shown, "<script>") || strings.Contains(shown, "\u202e") {
		t.Error("a model's tag or bidi override reached the page")
	}
	content, header := s.ask(http.StatusOK, "GET "+link, "")
	if content != page || header.Get("Content-Type") != "text/plain; charset=utf-8" || !strings.HasPrefix(header.Get("Content-Security-Policy"), "sandbox;") {
		t.Errorf("served %q with %v", content, header)
	}
	_, header = s.ask(http.StatusOK, "GET "+files+"x.bin", "")
	swarmtest.Contains(t, header.Get("Content-Disposition"), "attachment")

	p.Write(".swarm/latest/artifacts/first/unlisted.txt", "not of this run")
	for _, path := range []string{files + "unlisted.txt", files + "..%2F..%2Fevents.jsonl", "/api/runs/..%2F..", "/api/runs/latest/tasks/third", "/api/runs/latest/tasks/first/calls/9", "/runs/nope", "/nope"} {
		s.ask(http.StatusNotFound, "GET "+path, "")
	}

	log := p.Read(".swarm/latest/events.jsonl")
	p.Write(".swarm/latest/events.jsonl", log+"damage\n")
	s.has(http.StatusInternalServerError, "GET /runs/latest", "", fmt.Sprintf("line %d is damaged", strings.Count(log, "\n")+1))
	s.has(http.StatusOK, "GET /", "", "damaged")
	p.Write(".swarm/latest/events.jsonl", log)
	s.has(http.StatusOK, "GET /runs/latest", "", "2 of 2")
}

func TestServeGivesTheWholeOfALongToolResult(t *testing.T) {
	t.Parallel()
	p := shellProject(t, swarmtest.Tool("bash", "command", "seq 1 20000"))
	p.Run(0, "run", "task.yaml")
	s, link := startSite(p), "/api/runs/"+p.Status().RunID+"/tasks/t/calls/1"
	const middle = "\n10000\n10001\n"
	if page := s.has(http.StatusOK, "GET /runs/latest/tasks/t", "", `href="`+link+`"`); strings.Contains(page, middle) {
		t.Error("the agent was shown the whole")
	}
	whole, header := s.ask(http.StatusOK, "GET "+link, "")
	swarmtest.Contains(t, whole, middle)
	swarmtest.Contains(t, header.Get("Content-Type"), "text/plain")
}

func TestServePagesThroughManyTasks(t *testing.T) {
	t.Parallel()
	p := swarmtest.NewProject(t, "turns.yaml", "turns: {default: Done., each.77: []}", "task.yaml", `
model: script/turns.yaml
agents: [{id: a}]
tasks: [{id: each, agent_id: a, prompt_template: "{item}", for_each: 1..120, max_failures: 1}]
`)
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml").Err.String(), "1 of 1 tasks", "each completed without 1 of its 120 items")
	s := startSite(p)
	s.has(http.StatusOK, "GET /runs/latest", "", "1 of 1", "with items and rounds: 1 failed, 119 completed", "1–50 of 120", "1 task failed.", "99 more results")
	s.has(http.StatusOK, "GET /runs/latest/tasks/each?offset=100", "", "101–120 of 120", `id="task-each.120"`)
	if page := s.has(http.StatusOK, "GET /runs/latest?status=failed", "", `id="task-each.77"`); strings.Count(page, `id="task-`) != 1 {
		t.Error("the filter lets other tasks through")
	}
	if report := s.has(http.StatusOK, "GET /api/runs/latest/report?format=md", ""); strings.Count(report, "\nDone.\n") != 119 {
		t.Errorf("the report lacks results:\n%.2000s", report)
	}
}
