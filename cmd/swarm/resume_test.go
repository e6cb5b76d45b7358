package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

var toolTeam = "concurrency: 3\n" + team("tools: [read_file, write_file, edit_file]",
	"a", "b", "c, depends_on: a", "d, depends_on: [a, b]", "e, for_each: 1..2", "f, depends_on: [c, d, e]")

// scribe writes a file, edits it, reads it and answers with what it read and
// what it was given. An edit made twice, or not at all, changes the answer.
func scribe(c *st.Call) st.Reply {
	done := 0
	for _, m := range c.Messages {
		if m.Role == "tool" && !strings.Contains(m.Content, `"interrupted"`) {
			done++
		}
	}
	switch done {
	case 0:
		return st.Tool("write_file", "path", "notes.txt", "content", "x|"+strings.Repeat(c.Prompt(), 5000))
	case 1:
		return st.Tool("edit_file", "path", "notes.txt", "old_text", "|", "new_text", "x|")
	case 2:
		return st.Tool("read_file", "path", "notes.txt").And("read_file", "path", "../upstream")
	}
	return st.Reply{Text: events.Hash([]byte(c.Messages[1].Content + c.Messages[len(c.Messages)-2].Content + c.Last()))}
}

func resultsOf(sum swarm.Summary) string {
	var out strings.Builder
	for _, task := range sum.Tasks {
		fmt.Fprintln(&out, task.ID, task.Status, task.Result)
	}
	return out.String()
}

// TestKillAndResume kills the binary at SWARM_TEST_KILLS seeded moments of a run.
func TestKillAndResume(t *testing.T) {
	t.Parallel()
	kills, _ := strconv.Atoi(cmp.Or(os.Getenv("SWARM_TEST_KILLS"), "12"))
	clean := st.NewProject(t, "task.yaml", toolTeam).Use(st.NewModel(t, scribe))
	clean.Run(0, "run", "task.yaml")
	want, length := resultsOf(clean.Status()), len(clean.Events(""))
	random := rand.New(rand.NewPCG(7, 7))
	for i := range kills {
		seq, delay := int64(1+random.IntN(length-3)), time.Duration(random.IntN(1500))*time.Microsecond
		t.Run(fmt.Sprint(i), func(t *testing.T) { killAndResume(t, want, seq, delay) })
	}
}

func killAndResume(t *testing.T, want string, seq int64, delay time.Duration) {
	var answering sync.Mutex // a slow model, so that the run cannot end before the kill
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		answering.Lock()
		defer answering.Unlock()
		<-time.After(2 * time.Millisecond)
		return scribe(c)
	})
	p := st.NewProject(t, "task.yaml", toolTeam).Use(m)
	run := p.Start("run", "task.yaml")
	st.Await(p.RunDir(), func(e *events.Event) bool { return e.Seq >= seq || e.Type == events.RunCompleted })
	<-time.After(delay)
	run.Kill()
	if status := p.Status().Status; status != swarm.Stale && status != swarm.Completed {
		t.Errorf("after the kill the run is %s", status)
	}
	held, heldTurns := p.Events(""), len(p.Events(events.ModelTurn))
	p.Write("task.yaml", "the run has its own copy")
	second := st.NewModel(t, scribe)
	p.Use(second).Run(0, "resume")

	if got := resultsOf(p.Status()); got != want {
		t.Errorf("killed after event %d, it gave\n%s\nwant\n%s", len(held), got, want)
	}
	// Reading checks that the log has no gap. Each request after the kill made a new turn...
	if turns := len(p.Events(events.ModelTurn)); len(second.Calls()) != turns-heldTurns || len(m.Calls())-heldTurns > 3 {
		t.Errorf("%d requests for %d turns before the kill, %d for %d after", len(m.Calls()), heldTurns, len(second.Calls()), turns-heldTurns)
	}
	// ...and no task has a turn or a call more than its four, and one for each interrupted write.
	results, extra := p.Events(events.ToolResult), 0
	for _, e := range results {
		if strings.Contains(e.Body.Text, `"interrupted"`) {
			extra++
		}
	}
	if turns := len(p.Events(events.ModelTurn)); turns != 7*4+extra || len(results) != 7*4+extra || len(p.Events(events.ToolCall)) != len(results) {
		t.Errorf("%d turns and %d results with %d interrupted", turns, len(results), extra)
	}
	for _, id := range []string{"a", "e.2", "f"} {
		if notes := p.Read(".swarm/latest/artifacts/" + id + "/notes.txt"); !strings.HasPrefix(notes, "xx|") {
			t.Errorf("%s has %.10q", id, notes)
		}
	}
}

func TestTornAndDamagedLogs(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply { return st.Reply{Text: "done " + c.Prompt()} })
	p := st.NewProject(t, "task.yaml", team("", "a", "b, depends_on: a")).Use(m)
	p.Run(0, "run", "task.yaml")
	const log = ".swarm/latest/events.jsonl"
	whole := p.Read(log)

	p.Write(log, whole[:strings.LastIndex(whole, `"task_completed"`)])
	st.Contains(t, p.Run(1, "tail").Err.String(), "stale")
	if out := p.Run(0, "resume").Out.String(); out != "done b\n" || len(m.Calls()) != 2 {
		t.Errorf("%q after %d calls", out, len(m.Calls()))
	}

	damaged := strings.Replace(whole, `"seq":3,`, `"seq":3,,`, 1)
	p.Write(log, damaged)
	for _, command := range []string{"status", "resume"} {
		st.Contains(t, p.Run(1, command).Err.String(), "events.jsonl: line 3 is damaged")
	}
	if p.Read(log) != damaged {
		t.Error("a damaged log was written to")
	}
}

// A limit on file size fails a write part of the way through, as a full disk does.
func TestAFailedAppendStopsTheRunAndLeavesItResumable(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(*st.Call) st.Reply { return st.Reply{Text: strings.Repeat("word ", 200)} })
	p := st.NewProject(t, "task.yaml", "concurrency: 1\n"+team("", "t, for_each: 1..30")).Use(m)
	limited := exec.Command("sh", "-c", `ulimit -f 60 && exec "$0" run task.yaml`, st.Binary)
	limited.Dir, limited.Env = p.Dir, p.Env
	out, _ := limited.CombinedOutput()
	st.Contains(t, string(out), "cannot append to the run's log", "swarm resume")
	if p.Run(0, "resume"); limited.ProcessState.ExitCode() != 1 || len(m.Calls()) > 31 {
		t.Errorf("exit %d, %d calls", limited.ProcessState.ExitCode(), len(m.Calls()))
	}
}

func TestReusePaysOnlyForWhatChanged(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if c.Turn() == 0 {
			return st.Tool("write_file", "path", "report.md", "content", strings.Repeat(c.Prompt()+" by "+c.Model+"\n", 500))
		}
		return st.Reply{Text: "done"}
	})
	tasks := []string{"t0"}
	for i := 1; i < 10; i++ {
		tasks = append(tasks, fmt.Sprintf("t%d, depends_on: t%d", i, i-1))
	}
	file := team("tools: [write_file]", tasks...)
	p := st.NewProject(t, "task.yaml", file).Use(m)
	p.Run(0, "run", "task.yaml")
	first := p.Status().RunID
	paidFor := func(tasks int, why string, args ...string) {
		t.Helper()
		before := len(m.Calls())
		st.Contains(t, p.Run(0, append([]string{"run", "task.yaml", "--reuse", "latest"}, args...)...).Err.String(), why)
		if calls := len(m.Calls()) - before; calls != 2*tasks || p.Status().Usage.Tokens() != int64(15*calls) {
			t.Errorf("%s: %d calls, usage %+v", why, calls, p.Status().Usage)
		}
	}
	p.Write("task.yaml", strings.Replace(file, "prompt_template: t9", "prompt_template: edited", 1))
	paidFor(1, "t9 runs again: its prompt changed")

	p.Run(0, "rm", first)
	st.Contains(t, p.Run(0, "show", "latest", "t3", "--conversation").Out.String(), "call write_file", "t3 by fake")
	st.Contains(t, p.Read(".swarm/latest/artifacts/t3/report.md"), "t3 by fake")

	paidFor(1, "t4 runs again: --redo", "--redo", "t4") // the same result again, so the rest stand
	p.Write("task.yaml", strings.NewReplacer("prompt_template: t9", "prompt_template: edited", "prompt_template: t5", "prompt_template: other").Replace(file))
	paidFor(2, "t6 runs again: an upstream result changed")
	paidFor(10, "t0 runs again: its model changed", "--model", "openai/other")
	st.Contains(t, p.Run(2, "run", "task.yaml", "--reuse", "latest", "--redo", "t44").Err.String(), `closest is "t4"`)
}

func TestAPausedRunGoesOnReusingOneThatIsDeleted(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		if c.Turn() == 0 {
			return st.Tool("write_file", "path", "report.md", "content", strings.Repeat(c.Prompt()+"\n", 5000))
		}
		return st.Reply{Text: "done"}
	})
	p := st.NewProject(t, "task.yaml", team("tools: [write_file]", "gate, approval: true", "after, depends_on: gate")).Use(m)
	p.Run(3, "run", "task.yaml")
	p.Run(0, "approve", "latest", "gate")
	p.Run(0, "resume")
	first, paid := p.Status().RunID, len(m.Calls())

	p.Run(3, "run", "task.yaml", "--reuse", "latest", "--redo", "gate")
	p.Run(0, "rm", first)
	p.Run(0, "approve", "latest", "gate")
	p.Run(0, "resume")
	if calls := len(m.Calls()) - paid; calls != 2 {
		t.Errorf("%d calls, where only gate's 2 are new", calls)
	}
	st.Contains(t, p.Read(".swarm/latest/artifacts/after/report.md"), "after\nafter")
	p.Run(0, "verify")
}

func TestReuseCarriesNoFileOfEarlierRunsAlong(t *testing.T) {
	t.Parallel()
	p := st.NewProject(t).Use(st.NewModel(t, func(c *st.Call) st.Reply { return st.Reply{Text: strings.Repeat(c.Prompt()+" ", 5000)} }))
	var kept []int
	for day := range 4 {
		p.Write("task.yaml", team("", fmt.Sprint("day", day)))
		p.Run(0, []string{"run", "task.yaml", "--reuse=latest"}[:min(2+day, 3)]...)
		blobs, _ := os.ReadDir(filepath.Join(p.Dir, ".swarm/latest/blobs"))
		kept = append(kept, len(blobs))
	}
	if kept[1] == 0 || kept[3] != kept[1] {
		t.Errorf("blobs in each run: %v", kept)
	}
}

func TestABudgetHoldsUnderParallelTasks(t *testing.T) {
	t.Parallel()
	const budget, answer = 20_000, 400
	var billed atomic.Int64
	m := st.NewModel(t, func(c *st.Call) st.Reply {
		r := st.Reply{Text: "part ", Input: len(c.Raw) / 4, Output: min(answer, c.Limit())}
		if r.Output < answer {
			r.Finish = "length"
		}
		billed.Add(int64(r.Input + r.Output))
		return r
	})
	p := st.NewProject(t, "task.yaml", "concurrency: 64\n"+team("max_output_tokens: 1000", "t, for_each: 1..64")).Use(m)
	run := p.Run(3, "run", "task.yaml", "--budget-tokens", fmt.Sprint(budget))
	st.Contains(t, run.Err.String(), "swarm resume", "--budget-tokens")
	if sum := p.Status(); billed.Load() > budget || billed.Load() < budget*8/10 || sum.Usage.Tokens() != billed.Load() || sum.Status != swarm.Paused || run.Out.String() != "" {
		t.Errorf("billed %d of %d; %s with %+v", billed.Load(), budget, sum.Status, sum.Usage)
	}
	if p.Run(3, "resume"); billed.Load() > budget {
		t.Errorf("a resume without more budget took it to %d", billed.Load())
	}
	if p.Run(0, "resume", "--budget-tokens", "200000"); len(m.Calls()) > 64+2 {
		t.Errorf("%d calls", len(m.Calls()))
	}
	st.Contains(t, p.Run(2, "run", "task.yaml", "--budget-usd", "1").Err.String(), "no price is known for openai/fake")
}

// Each folder of testdata/released is the state that a released version left.
// They are never regenerated: every later version must read them whole.
func TestReleasedRunsOpen(t *testing.T) {
	t.Parallel()
	versions, _ := filepath.Glob("testdata/released/*")
	for _, version := range versions {
		p := st.NewProject(t)
		state := store.Store(filepath.Join(p.Dir, ".swarm"))
		if err := os.CopyFS(string(state), os.DirFS(version)); err != nil {
			t.Fatal(err)
		}
		ids, _ := state.IDs()
		for _, id := range ids {
			var want, got swarm.Summary
			if events.Decode([]byte(p.Read(".swarm/"+id+".json")), &want) != nil || events.Decode([]byte(p.Run(0, "status", id, "--json").Out.String()), &got) != nil ||
				string(events.Encode(got)) != string(events.Encode(want)) {
				t.Errorf("%s/%s reads as %s", version, id, events.Encode(got))
			}
			p.Run(0, "verify", id)
			p.Run(0, "report", id)
			p.Run(0, "resume", id, "--budget-tokens", "10000000")
		}
		if len(ids) == 0 {
			t.Errorf("%s holds no run", version)
		}
	}
}
