package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

func linkIn(t *testing.T, p *swarmtest.Project, name, target string) {
	t.Helper()
	path := filepath.Join(p.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

// requireUnseen fails if text reached the model or the run's folder.
func requireUnseen(t *testing.T, p *swarmtest.Project, m *swarmtest.Model, text string) {
	t.Helper()
	if slices.ContainsFunc(m.Calls(), func(c *swarmtest.Call) bool { return strings.Contains(c.Raw, text) }) {
		t.Errorf("the model saw %q", text)
	}
	blobs, _ := filepath.Glob(p.RunDir() + "/blobs/*")
	for _, name := range append(blobs, p.RunDir()+"/events.jsonl") {
		if content, err := os.ReadFile(name); err != nil || strings.Contains(string(content), text) {
			t.Errorf("%s holds %q, or cannot be read: %v", name, text, err)
		}
	}
}

func TestInputsAreListedAndRead(t *testing.T) {
	t.Parallel()
	m := inTurns(t, swarmtest.Tool("read_file", "path", "../inputs").And("read_file", "path", "../inputs/notes").
		And("read_file", "path", "notes/a.txt").And("read_file", "path", "../inputs/excel.txt").And("read_file", "path", "notes/logo.png").
		And("read_file", "path", "../../unlisted.txt").And("write_file", "path", "../inputs/excel.txt", "content", "x"))
	p := swarmtest.NewProject(t, "team/task.yaml", toolTask("tools: [read_file, write_file]")+"inputs: [notes/]",
		"team/notes/a.txt", "\ufeffFirst note", "team/notes/.env", "KEY=very-secret", "team/notes/logo.png", "\x89PNG\x00",
		"unlisted.txt", "very-secret", "data/excel.txt", "\xff\xfeO\x00K\x00").Use(m)
	linkIn(t, p, "team/notes/link.txt", "../../unlisted.txt")
	swarmtest.Contains(t, p.Run(0, "run", "team/task.yaml", "--input", "data/excel.txt").Err.String(), "link.txt is a link")
	swarmtest.Contains(t, m.Calls()[0].Messages[1].Content, "../inputs/notes/a.txt")
	for i, want := range []string{`["excel.txt","notes/"]`, `["a.txt","logo.png"]`, `"content":"First note"`, `"content":"OK"`, "not text", "denied", "denied"} {
		swarmtest.Contains(t, shownResults(m)[i], want)
	}
	requireUnseen(t, p, m, "very-secret")

	for input, want := range map[string]string{
		"../unlisted.txt": "outside the task file's folder", "notes/link.txt": "is a link", "notes/.env": "may hold keys", "gone": "does not exist",
	} {
		p.Write("team/bad.yaml", toolTask("tools: [read_file]")+"inputs: ["+input+"]")
		swarmtest.Contains(t, p.Run(2, "run", "team/bad.yaml").Err.String(), "bad.yaml:3:", want)
	}
	swarmtest.Contains(t, p.Run(2, "run", "team/task.yaml", "--input", "gone").Err.String(), "--input gone")
}

func TestSkillsAreFoundAdvertisedAndLoaded(t *testing.T) {
	t.Parallel()
	skill := func(about string) string { return "---\ndescription: " + about + "\n---\nSteps of " + about }
	m := inTurns(t, swarmtest.Tool("load_skill", "name", "near").And("load_skill", "name", "near", "file", "./more/table.md").
		And("load_skill", "name", "own").And("load_skill", "name", "unlisted").And("load_skill", "name", "near", "file", "leak.md").
		And("load_skill", "name", "team"))
	p := swarmtest.NewProject(t, "work/task.yaml", toolTask("skills: [near, team, own]"), "swarm.yaml", "skills: [shelf]", ".env", "KEY=very-secret",
		"work/skills/near/SKILL.md", "\ufeff"+strings.ReplaceAll(skill("the near one"), "\n", "\r\n"),
		"work/skills/near/more/table.md", "A table", "work/skills/near/.env", "KEY=very-secret", "work/skills/unlisted/SKILL.md", skill("not for this agent"),
		"shelf/near/SKILL.md", skill("the hidden one"), "shelf/team/SKILL.md", skill("the team's")+numberedLines(1000),
		"home/swarm/skills/own/SKILL.md", skill("the user's")).Use(m)
	p.Env = append(p.Env, "XDG_CONFIG_HOME="+p.Dir+"/home")
	linkIn(t, p, "work/skills/near/leak.md", "../../../.env")
	p.Run(0, "run", "work/task.yaml")
	swarmtest.Contains(t, m.Calls()[0].Raw, "load_skill", "- near: the near one", "- own: the user's", "- team: the team's")
	for i, want := range []string{
		`"content":"Steps of the near one","files":["more/table.md"]`, "A table", "Steps of the user's", "yours are: near, own, team", "not_found", `"complete":false`,
	} {
		swarmtest.Contains(t, shownResults(m)[i], want)
	}
	for _, text := range []string{"very-secret", "not for this agent", "the hidden one"} {
		requireUnseen(t, p, m, text)
	}

	linkIn(t, p, "work/skills/thief/SKILL.md", "../../../.env")
	linkIn(t, p, "work/skills/outside", "../../shelf/team")
	for name, want := range map[string]string{"thief": "not a link", "outside": "leads outside", "naer": `closest is "near"`} {
		p.Write("work/bad.yaml", toolTask("skills: ["+name+"]"))
		swarmtest.Contains(t, p.Run(2, "run", "work/bad.yaml").Err.String(), "bad.yaml:1:", want)
	}
}

func TestDocumentsAreSourcesUnlessAnAgentWroteThem(t *testing.T) {
	t.Parallel()
	m := inTurns(t, swarmtest.Tool("read_document", "file_path", "note.txt").And("write_file", "path", "own.txt", "content", "42.5").
		And("read_document", "file_path", "../inputs/../task/own.txt").And("read_file", "path", "report.pdf").And("calculate", "expression", "1234.5 - 987.6"))
	swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_document, read_file, write_file, calculate]")+"inputs: [note.txt, report.pdf]",
		"note.txt", "A note", "report.pdf", "%PDF-1.4").Use(m).Run(0, "run", "task.yaml")
	for i, want := range []string{"A note", `"ok"`, "42.5", "read_document reads PDFs", `"result":246.9`} {
		result := shownResults(m)[i]
		if swarmtest.Contains(t, result, want); strings.Contains(result, "tool_call_id") != (i == 0) {
			t.Errorf("only the first can be cited: %d is %s", i+1, result)
		}
	}
}

func TestPDFIsReadFromInputsAndFromTheWeb(t *testing.T) {
	t.Parallel()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("PDFium takes too long to load under the race detector; worker/document covers it there")
	}
	report := filepath.Join(swarmtest.Root(), "worker/document/testdata/report.pdf")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, report) }))
	defer site.Close()
	m := inTurns(t, swarmtest.Tool("read_document", "file_path", "../inputs/report.pdf").And("read_url", "url", site.URL))
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_document, read_url]"),
		"swarm.yaml", "web: {allow: ["+site.Listener.Addr().String()+"]}").Use(m)
	p.Run(0, "run", "task.yaml", "--input", report)
	for i := range 2 {
		swarmtest.Contains(t, shownResults(m)[i], "tool_call_id", "Revenue 1,234.5 987.6")
	}
	if !slices.ContainsFunc(p.Events(events.ToolProgress), func(e events.Event) bool {
		return e.Data.Call == 1 && e.Data.Stage == "pages" && e.Data.Current == 3 && e.Data.Total == 3
	}) {
		t.Error("the pages were not reported")
	}
}

func TestFigureFromAWebPageIsTraced(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Close\n187.44\t1,234.5\n") }))
	defer site.Close()
	m := inTurns(t, swarmtest.Tool("read_url", "url", site.URL), swarmtest.Tool("calculate", "expression", "sqrt(187.44)"),
		swarmtest.Reply{Text: "It closed at 187.44 on sales of 1,234.5.\n\nThe root is 13.69.\n\nDebt is 777.25."})
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_url, calculate]")+"figures: flag",
		"swarm.yaml", "web: {allow: ["+site.Listener.Addr().String()+"]}").Use(m)
	p.Run(0, "run", "task.yaml")
	if untraced := p.Status().Tasks[0].Untraced; !slices.Equal(untraced, []string{"777.25"}) {
		t.Errorf("untraced: %v", untraced)
	}
}

func TestURLIsFetchedOnceForAllItsPages(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "version %d\n%s", fetches.Add(1), numberedLines(1500))
	}))
	defer site.Close()
	m, got := readAll(t, "read_url", "url", site.URL+"/news#top")
	swarmtest.NewProject(t, "task.yaml", toolTask("tools: [read_url]"), "swarm.yaml", "web: {allow: ["+site.Listener.Addr().String()+"]}").
		Use(m).Run(0, "run", "task.yaml")
	if got.String() != "version 1\n"+numberedLines(1500) || fetches.Load() != 1 {
		t.Errorf("%d fetches gave %.200q", fetches.Load(), got.String())
	}
}

func TestWebSearchNeedsItsEndpoint(t *testing.T) {
	t.Parallel()
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Subscription-Token") == "very-secret" {
			fmt.Fprint(w, `{"type":"search","web":{"results":[{"title":"Found","url":"https://a.test"}]}}`)
		}
	}))
	defer engine.Close()
	m := inTurns(t, swarmtest.Tool("web_search", "query", "rates"))
	p := swarmtest.NewProject(t, "task.yaml", toolTask("tools: [web_search]"), ".env", "BRAVE_API_KEY=very-secret").Use(m)
	swarmtest.Contains(t, p.Run(2, "run", "task.yaml").Err.String(), "tool web_search: it needs an endpoint in swarm.yaml")
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml", "--allow-missing").Err.String(), "needs an endpoint", "runs without: tool web_search")
	p.Write("swarm.yaml", "web: {search: {provider: brave, url: '"+engine.URL+"'}}")
	p.Run(0, "run", "task.yaml")
	swarmtest.Contains(t, shownResults(m)[0], `"tool_call_id":"t#1"`, `"title":"Found"`)
	requireUnseen(t, p, m, "very-secret")
}
