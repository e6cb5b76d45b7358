package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

func TestGoalSeesThroughLaundering(t *testing.T) {
	t.Parallel()
	needSandbox(t, "")
	const claim = "Margins are wide"
	sh := func(command string) st.Reply { return st.Tool("bash", "command", command) }
	write := st.Tool("write_file", "path", "n.txt", "content", claim)
	type row struct {
		do     st.Reply
		cite   []any
		reason string // of unverified evidence
	}
	call := func(n int) []any { return []any{"tool_call_id", fmt.Sprintf("call_%d", n)} }
	file := func(path string) []any { return []any{"artifact_path", path} }
	rows := map[string]row{
		"shell":    {sh("cat ../inputs/filing.txt"), call(1), ""},
		"document": {st.Tool("read_document", "file_path", "../inputs/filing.txt"), call(1), ""},
		"produced": {sh("sort ../inputs/filing.txt > out.txt"), file("./out.txt"), ""},
		"fetched":  {sh("true"), file("../upstream/up/real.txt"), ""},
		"written":  {write, file("n.txt"), "wrote n.txt itself"},
		"writing":  {write, call(1), "nothing from outside"},
		"read":     {write.And("read_file", "path", "n.txt"), call(2), "nothing from outside"},
		"reread":   {write.And("read_document", "file_path", "n.txt"), call(2), "nothing from outside"},
		"touched":  {write.And("bash", "command", "touch n.txt; chmod +x n.txt"), file("n.txt"), "wrote n.txt itself"},
		"appended": {write.And("bash", "command", "date >> n.txt"), file("n.txt"), "wrote n.txt itself"},
		"copied":   {write.And("bash", "command", "cp n.txt m.txt"), file("m.txt"), "typed itself"},
		"cat":      {write.And("bash", "command", "cat n.txt"), call(2), "typed itself"},
		"echo":     {sh("echo " + claim), call(1), "typed itself"},
		"heredoc":  {sh("cat > h.txt <<END\n" + claim + "\nEND"), file("h.txt"), "typed itself"},
		"relayed":  {sh("cat ../upstream/up/typed.txt"), call(1), "typed itself"},
		"handed":   {sh("true"), file("../upstream/up/typed.txt"), "wrote typed.txt itself"},
		"silent":   {sh("true"), call(1), "is empty"},
		"failed":   {sh("cat ../inputs/filing.txt; exit 1"), call(1), "failed"},
		"folder":   {sh("mkdir d"), file("d"), "left a file"},
		"listing":  {st.Tool("read_document", "file_path", "../inputs"), call(1), "is empty"},
		"outside":  {sh("true"), file("../../filing.txt"), "left a file"},
		"ledger":   {st.Tool("get_research_goal"), []any{"tool_call_id", "ledger#1"}, "nothing from outside"},
		"invented": {sh("cat ../inputs/filing.txt"), append(call(1), "text", "Revenue was 58.21 million"), "58.21"},
		"slipped":  {sh("cat ../inputs/filing.txt; echo 58.21"), append(call(1), "text", "Revenue was 58.21"), "58.21"},
	}
	tasks := []string{"up"}
	for name := range rows {
		tasks = append(tasks, name+", depends_on: [up]")
	}
	const head = "inputs: [filing.txt]\ngoal: {objective: Study it, max_continuations: 0}\n"
	p, _ := goalProject(t, head+team("tools: [bash, write_file, read_file, read_document]", tasks...), func(c *st.Call) st.Reply {
		r, ok := rows[c.Prompt()]
		if !ok {
			return playing(sh("cat ../inputs/filing.txt > real.txt").And("write_file", "path", "typed.txt", "content", "Costs keep falling"))(c)
		}
		return playing(r.do, st.Tool("add_goal_evidence", append([]any{"text", claim, "criterion_index", 1}, r.cite...)...))(c)
	})
	p.Write("filing.txt", "Revenue reached 41.75 million on strong demand.\n")
	p.Run(3, "run", "task.yaml")
	for _, e := range wantGoal(p, events.GoalActive, len(rows)).Evidence {
		if want := rows[e.Task].reason; (e.Verification == events.Verified) != (want == "") || !strings.Contains(e.Reason, want) {
			t.Errorf("%s is %s: %s", e.Task, e.Verification, e.Reason)
		}
	}
}

func TestGoalRefusesAFileChangedAfterItWasCited(t *testing.T) {
	t.Parallel()
	needSandbox(t, "")
	p, _ := goalProject(t, "inputs: [acme.csv]\ngoal: {objective: Study it, criteria: [A]}\n"+team("tools: [bash, write_file]", "own"), playing(
		st.Tool("bash", "command", "tail -n 2 ../inputs/acme.csv > p.csv").And("add_goal_evidence", "text", "It rose", "criterion_index", 1, "artifact_path", "p.csv"),
		completing(st.Tool("write_file", "path", "p.csv", "content", "other"), 1),
	))
	p.Run(3, "run", "task.yaml")
	st.Contains(t, goalResults(p)[0], `"verification_status":"verified"`)
	st.Contains(t, goalResults(p)[1], "p.csv changed after it was cited")
	st.Contains(t, p.Read(".swarm/evidence/"+wantGoal(p, events.GoalActive, 1).Evidence[0].ArtifactHash), "107.35")
}

func TestGoalDropsTheEvidenceOfADiscardedAttempt(t *testing.T) {
	t.Parallel()
	var starts atomic.Int32
	p, m := goalProject(t, goalFile("", "", "own"), func(c *st.Call) st.Reply {
		if c.Turn() == 0 {
			starts.Add(1)
		}
		if starts.Load() == 1 {
			return playing(citing(st.Reply{}, 1), st.Reply{})(c) // an empty answer is retried from the start
		}
		return playing(completing(citing(st.Reply{}, 2), 1, 2), meeting())(c)
	})
	p.Run(0, "run", "task.yaml")
	st.Contains(t, m.Calls()[2].Last(), "State the thesis [open: no verified evidence]")
	st.Contains(t, goalResults(p)[2], "the attempt that added it was discarded")
	// The retry's first call has the same number as the discarded one, and is no repeat of it.
	if g := wantGoal(p, events.GoalComplete, 4); g.Evidence[0].Verification != events.Unverified {
		t.Errorf("%+v", g.Evidence[0])
	}
}

func TestGoalLendsNoDateToTheFiguresOfAnotherSource(t *testing.T) {
	t.Parallel()
	read := st.Tool("read_document", "file_path", "../inputs/old.txt").And("get_market_data", "codes", []string{"ACME"})
	borrowed := citing(st.Reply{}, 2, "text", "Revenue was 842.6 million")
	p, _ := goalProject(t, goalFile("", "read_document, get_market_data", "own")+"inputs: [old.txt]\n", playing(read, citing(borrowed, 2, "tool_call_id", "own#2")))
	p.Write("old.txt", "In 2019 revenue was $842.6 million.")
	p.Run(3, "run", "task.yaml")
	if e := wantGoal(p, events.GoalActive, 2).Evidence; e[0].Freshness != events.Undated || e[0].Counts() || !e[1].Counts() {
		t.Errorf("%+v", e)
	}
}

// TestGoalSurvivesACrashAtEveryEvent cuts the log, so the ledger is ahead of it as after a
// crash; or else takes the ledger away too, as after a move to another machine.
func TestGoalSurvivesACrashAtEveryEvent(t *testing.T) {
	t.Parallel()
	p, _ := goalProject(t, goalFile("", "", "own"), playing(st.Reply{Text: "Done."}, meeting()))
	p.Run(0, "run", "task.yaml")
	all := p.Events("")
	lines := bytes.SplitAfter([]byte(p.Read(".swarm/latest/events.jsonl")), []byte("\n"))
	for i, e := range all {
		if !strings.HasPrefix(string(e.Type), "goal") && e.Type != events.ToolCall {
			continue
		}
		for _, moved := range []bool{false, true} {
			if !moved && e.Type != events.ToolCall && e.Type != events.GoalUpdated && e.Type != events.GoalEvidence {
				continue // no crash leaves the log that far behind
			}
			q := st.NewProject(t)
			q.Env = p.Env
			run := filepath.Join("runs", e.RunID)
			from, to := filepath.Join(p.Dir, ".swarm"), filepath.Join(q.Dir, ".swarm")
			err := os.CopyFS(filepath.Join(to, run), os.DirFS(filepath.Join(from, run)))
			if err == nil {
				err = os.Symlink(run, filepath.Join(to, "latest"))
			}
			if err != nil {
				t.Fatal(err)
			}
			q.Write(filepath.Join(".swarm", run, events.FileName), string(bytes.Join(lines[:i+1], nil)))
			if !moved {
				q.Write(".swarm/goals.db", p.Read(".swarm/goals.db"))
			}
			q.Run(0, "resume")
			if g := wantGoal(q, events.GoalComplete, 2); len(g.Audit) != 2 || strings.Contains(strings.Join(goalResults(q), ""), `"error"`) {
				t.Errorf("cut after %s %d, moved %t: %+v\n%s", e.Type, e.Seq, moved, g.Audit, goalResults(q))
			}
		}
	}
}

func TestGoalTakesEvidenceFromManyTasksWhileAnotherProcessReads(t *testing.T) {
	t.Parallel()
	const tasks, each = 32, 3
	var ids []string
	for i := range tasks {
		ids = append(ids, fmt.Sprintf("t%d", i))
	}
	reading, one := make(chan struct{}), citing(st.Reply{}, 1)
	file := "concurrency: 32\n" + goalFile("", "", append(ids, "own, depends_on: ["+strings.Join(ids, ", ")+"]")...)
	p, _ := goalProject(t, file, func(c *st.Call) st.Reply {
		if held(c, reading); c.Prompt() == "own" {
			return playing(meeting())(c)
		}
		return playing(one, citing(one, 1))(c)
	})
	run := p.Start("run", "task.yaml")
	p.Await(events.GoalSnapshot, "")
	close(reading)
	for seen, running := 0, true; running; {
		select {
		case <-run.Done():
			running = false
		default:
		}
		now := len(shownGoal(p).Evidence)
		if now < seen {
			t.Fatalf("%d rows after %d", now, seen)
		}
		seen = now
	}
	run.Exits(0)
	wantGoal(p, events.GoalComplete, tasks*each+2)
	if results := strings.Join(goalResults(p), "\n"); strings.Contains(results, `"error"`) || len(p.Events(events.GoalEvidence)) != tasks*each+2 {
		t.Error(results)
	}
}

func TestGoalTakesNoCallOfAnUnfinishedTask(t *testing.T) {
	t.Parallel()
	fetched, cited := make(chan struct{}), make(chan struct{})
	p, _ := goalProject(t, goalFile("max_continuations: 0", "get_market_data", "data", "own"), func(c *st.Call) st.Reply {
		switch fmt.Sprint(c.Prompt(), c.Turn()) {
		case "data0":
			return st.Tool("get_market_data", "codes", []string{"ACME"})
		case "data1":
			close(fetched)
			return held(c, cited)
		case "own0":
			held(c, fetched)
			return citing(st.Reply{}, 1, "tool_call_id", "data#1")
		}
		close(cited)
		return st.Reply{Text: "Done."}
	})
	p.Run(3, "run", "task.yaml")
	st.Contains(t, wantGoal(p, events.GoalActive, 1).Evidence[0].Reason, "or of a completed task")
}

func TestGoalDatesThePrefetchByTheSymbolsNamed(t *testing.T) {
	t.Parallel()
	file := strings.NewReplacer("[ACME]", "[ACME, OLD]", "acme.csv", "acme.csv, OLD: old.csv").Replace(goalFile("max_continuations: 0", "", "own"))
	p, _ := goalProject(t, file, playing(citing(citing(citing(st.Reply{}, 2), 2, "text", "OLD rose"), 2, "text", "Prices rose")))
	p.Write("old.csv", strings.ReplaceAll(goalPrices, "-06-2", "-06-1"))
	p.Run(3, "run", "task.yaml")
	for i, e := range wantGoal(p, events.GoalActive, 3).Evidence {
		if want := []string{"2024-06-28", "2024-06-18", "2024-06-18"}[i]; e.DataAsOf != want {
			t.Errorf("%q is dated %s, want %s", e.Text, e.DataAsOf, want)
		}
	}
}
