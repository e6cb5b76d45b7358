package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
)

// team is a task file whose one agent has the given settings. Each task is
// "id" or "id, more: keys", and its prompt is its id.
func team(agent string, tasks ...string) string {
	file := fmt.Sprintf("agents: [{id: a, %s}]\ntasks:\n", agent)
	for _, task := range tasks {
		id, _, _ := strings.Cut(task, ",")
		file += fmt.Sprintf("  - {agent_id: a, prompt_template: %s, id: %s}\n", id, task)
	}
	return file
}

func taskOf(t *testing.T, sum swarm.Summary, id string) swarm.TaskSummary {
	t.Helper()
	i := slices.IndexFunc(sum.Tasks, func(task swarm.TaskSummary) bool { return task.ID == id })
	if i < 0 {
		t.Fatalf("no task %s in %+v", id, sum)
	}
	return sum.Tasks[i]
}

// held answers only once released, or never.
func held(c *st.Call, release <-chan struct{}) st.Reply {
	select {
	case <-release:
	case <-c.Context.Done():
	}
	return st.Reply{Text: "done " + c.Prompt()}
}

func TestWhatIsNeverAResult(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply st.Reply
		cause string
		calls int
	}{
		"empty":            {st.Reply{Text: " \u200b\n"}, "empty answer", 2},
		"markup":           {st.Reply{Text: `Sure. <tool_call>{"name": "read_file"}</tool_call>`}, "tool markup", 2},
		"bare call":        {st.Reply{Text: `{"name": "write_file", "arguments": {"path": "x"}}`}, "tool markup", 2},
		"made-up result":   {st.Reply{Text: "<tool_result>{\"result\": 401}</tool_result>"}, "tool markup", 2},
		"list of calls":    {st.Reply{Text: `[{"name": "write_file", "arguments": {}}]`}, "tool markup", 2},
		"a call a line":    {st.Reply{Text: strings.Repeat(`{"name": "write_file", "parameters": {}}`+"\n", 2)}, "tool markup", 2},
		"wrapped call":     {st.Reply{Text: `{"tool_calls": [{"function": {"name": "write_file", "arguments": "{}"}}]}`}, "tool markup", 2},
		"python call":      {st.Reply{Text: `[write_file(path="x", content="y")]`}, "tool markup", 2},
		"tool_code":        {st.Reply{Text: "```tool_code\nprint(default_api.write_file(path='x'))\n```"}, "tool markup", 2},
		"lost call":        {st.Reply{Text: "Let me look that up.", Finish: "tool_calls"}, "sent no call", 2},
		"no finish reason": {st.Reply{Text: "The answer is", Cut: true}, "finish reason", 2},
		"filtered":         {st.Reply{Text: "The answer is", Finish: "content_filter"}, "content filter", 1},
		"endless":          {st.Reply{Text: "and so on", Finish: "length"}, "max_output_tokens", 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := st.NewModel(t, func(call *st.Call) st.Reply {
				if call.Prompt() == "bad" {
					return c.reply
				}
				return st.Reply{Text: "Servers print `<tool_call>` tags."}
			})
			p := st.NewProject(t, "task.yaml", team("max_retries: 1, tools: [write_file]", "bad", "after, depends_on: bad", "other")).Use(m)
			out := p.Run(1, "run", "task.yaml").Out.String()
			sum := p.Status()
			bad, after := taskOf(t, sum, "bad"), taskOf(t, sum, "after")
			st.Contains(t, bad.Error, c.cause)
			st.Contains(t, after.Error, "bad failed", c.cause)
			if bad.Result != "" || after.Status != swarm.Blocked || len(m.Calls()) != c.calls+1 || out != "# other\n\nServers print `<tool_call>` tags.\n" {
				t.Errorf("%d calls, stdout %q, %+v", len(m.Calls()), out, sum)
			}
		})
	}
}

func TestACutAnswerIsContinuedAndACutCallNeverRuns(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		cut := st.Tool("write_file", "path", "report.md", "content", "half a rep")
		cut.Text, cut.Finish = "Writing.", "length"
		return []st.Reply{cut, {Text: "The first half, ", Finish: "length"}, {Text: "and the second."}}[c.Turn()]
	})
	p := st.NewProject(t, "task.yaml", team("tools: [write_file]", "t")).Use(m)
	if out := p.Run(0, "run", "task.yaml").Out.String(); out != "The first half, and the second.\n" || len(p.Events(events.ToolCall)) != 0 {
		t.Errorf("got %q", out)
	}
}

func TestTheLastTurnHasNoTools(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if len(c.Tools) == 0 || strings.Contains(c.Raw, `"tool_choice":"none"`) {
			return st.Reply{Text: "what I have"}
		}
		return st.Tool("read_file", "path", fmt.Sprint(c.Turn()))
	})
	p := st.NewProject(t, "task.yaml", team("tools: [read_file], max_iterations: 5", "t")).Use(m)
	p.Run(0, "run", "task.yaml")
	if calls := m.Calls(); len(calls) != 5 || !strings.Contains(calls[3].Last(), "Wrap up") {
		t.Errorf("%d calls", len(calls))
	}
}

func TestTasksOfOneAgentHaveTheirOwnFolders(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		switch {
		case c.Turn() > 0:
			return st.Reply{Text: "done"}
		case c.Prompt() == "join":
			return st.Tool("read_file", "path", "../upstream/x/sub/notes.txt").And("write_file", "path", "../upstream/x/sub/notes.txt", "content", "forged").
				And("read_file", "path", "../../../../../events.jsonl").And("read_file", "path", "../upstream/z/report.md")
		}
		return st.Tool("write_file", "path", "sub/notes.txt", "content", "notes of "+c.Prompt()).And("write_file", "path", "report.md", "content", "draft").
			And("edit_file", "path", "report.md", "old_text", "draft", "new_text", "report of "+c.Prompt())
	})
	p := st.NewProject(t, "task.yaml", team("tools: [read_file, write_file, edit_file]", "x", "y", "z", "join, depends_on: [x, y]")).Use(m)
	p.Run(0, "run", "task.yaml")
	for _, id := range []string{"x", "y"} {
		if got := p.Read(".swarm/latest/artifacts/" + id + "/sub/notes.txt"); got != "notes of "+id || taskOf(t, p.Status(), id).Result != "report of "+id {
			t.Errorf("%s has %q", id, got)
		}
	}
	i := slices.IndexFunc(m.Calls(), func(c *st.Call) bool { return c.Prompt() == "join" && c.Turn() == 1 })
	seen := m.Calls()[i].Messages
	st.Contains(t, seen[1].Content, "report of x", "report of y")
	for i, want := range []string{"notes of x", `"denied"`, `"denied"`, `"not_found"`} {
		st.Contains(t, seen[3+i].Content, want)
	}
	if info, err := os.Stat(filepath.Join(p.Dir, ".swarm")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the state folder: %v, %v", info, err)
	}
}

func TestResultsLargerThanAMessage(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("价格 rose. ", 250_000) + "END"
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if c.Prompt() == "file" && c.Turn() == 0 {
			return st.Tool("write_file", "path", "report.md", "content", large)
		}
		return map[string]st.Reply{"text": {Text: large}, "file": {Text: "see the report"}, "join": {Text: "ok"}}[c.Prompt()]
	})
	p := st.NewProject(t, "task.yaml", team("tools: [write_file]", "text", "file", "join, depends_on: [text, file]")).Use(m)
	p.Run(0, "run", "task.yaml")
	for _, id := range []string{"text", "file"} {
		if got := p.Run(0, "show", "latest", id).Out.String(); got != large+"\n" {
			t.Errorf("%s has %d bytes", id, len(got))
		}
	}
	for line := range strings.Lines(p.Read(".swarm/latest/events.jsonl")) {
		if len(line) > 5000 {
			t.Errorf("a line of %d bytes: %.200s", len(line), line)
		}
	}
}

func TestStoppingARun(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*st.Project, *st.Process){
		"Ctrl-C":       func(_ *st.Project, run *st.Process) { _ = run.Process.Signal(os.Interrupt) },
		"swarm cancel": func(p *st.Project, _ *st.Process) { p.Run(0, "cancel") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			streaming, release := make(chan *st.Call, 2), make(chan struct{})
			m := st.NewModel(t, func(c *st.Call) st.Reply {
				if c.Prompt() != "slow" {
					return st.Reply{Text: "quick"}
				}
				streaming <- c
				return held(c, release)
			})
			p := st.NewProject(t, "task.yaml", team("", "first", "slow, depends_on: first", "last, depends_on: slow")).Use(m)
			run := p.Start("run", "task.yaml")
			call := <-streaming
			tail := p.Start("tail")
			st.Contains(t, p.Run(2, "resume").Err.String(), "is live")
			st.Contains(t, p.Run(2, "rm", "latest").Err.String(), "is live")
			stop(p, run)
			run.Exits(130)
			<-call.Context.Done()
			st.Contains(t, tail.Exits(0).Out.String(), "first completed", "slow cancelled", "run cancelled")
			if sum := p.Status(); sum.Status != swarm.Cancelled || taskOf(t, sum, "last").Status != swarm.Cancelled {
				t.Errorf("%+v", sum)
			}
			close(release)
			if p.Run(0, "resume"); len(m.Calls()) != 4 {
				t.Errorf("%d calls", len(m.Calls()))
			}
		})
	}
}

func TestHeartbeatsAndAPausedCoordinator(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	m := st.NewModel(t, func(c *st.Call) st.Reply { return held(c, release) })
	const quick = "heartbeat: {interval: 10ms, multiple: 15, min: 1s}\n"
	p := st.NewProject(t, "task.yaml", quick+team("", "t")).Use(m)
	run := p.Start("run", "task.yaml")
	beatAfter := func(p *st.Project, seconds float64) {
		if _, ok := st.Await(p.RunDir(), func(e *events.Event) bool { return e.Data.Phase == "llm" && e.Data.ElapsedS > seconds }); !ok {
			t.Fatal("no heartbeat came")
		}
	}
	beatAfter(p, 0)
	// The run sleeps for longer than its threshold; a second run is the clock.
	_ = run.Process.Signal(syscall.SIGSTOP)
	clock := st.NewProject(t, "task.yaml", quick+team("", "t")).Use(m)
	clock.Start("run", "task.yaml")
	beatAfter(clock, 2)
	_ = run.Process.Signal(syscall.SIGCONT)
	beatAfter(p, 2.5)
	close(release)
	st.Contains(t, run.Exits(0).Err.String(), "is raised to 100ms")
	if stale := p.Events(events.TaskStale); len(stale) > 0 || taskOf(t, p.Status(), "t").Attempts != 1 {
		t.Errorf("a healthy task was replaced: %+v", stale)
	}
}

func TestARetryContinuesOrStartsClean(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		second func(*st.Call) st.Reply
		result string
		calls  int
	}{
		"transport fault": {func(*st.Call) st.Reply { return st.Reply{Text: "half", Cut: true} }, "draft\n", 3},
		"bad result":      {func(*st.Call) st.Reply { return st.Reply{Text: "<tool_call>"} }, "fresh\n", 3},
		"timeout":         {func(c *st.Call) st.Reply { return held(c, nil) }, "fresh\n", 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			n := 0
			m := st.NewModel(t, func(call *st.Call) st.Reply {
				mu.Lock()
				n++
				nth := n
				mu.Unlock()
				switch nth {
				case 1:
					return st.Tool("write_file", "path", "report.md", "content", "draft")
				case 2:
					return c.second(call)
				}
				return st.Reply{Text: "fresh"}
			})
			p := st.NewProject(t, "task.yaml", team("tools: [write_file], timeout_seconds: 3", "t")).Use(m)
			if out := p.Run(0, "run", "task.yaml").Out.String(); out != c.result || len(m.Calls()) != c.calls {
				t.Errorf("%q after %d calls", out, len(m.Calls()))
			}
		})
	}
}

func TestForeignPresetsValidate(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(st.Shared(t, "presets"), "*.yaml"))
	p := st.NewProject(t)
	for _, file := range files {
		st.Contains(t, p.Run(2, "validate", file).Err.String(), "--allow-missing")
		st.Contains(t, p.Run(0, "validate", file, "--allow-missing").Err.String(), "runs without")
	}
	if len(files) == 0 {
		t.Error("no presets found")
	}
}
