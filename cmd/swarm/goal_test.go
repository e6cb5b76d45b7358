package main

import (
	"fmt"
	"strings"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
)

const goalPrices = "Date,Open,High,Low,Close,Volume\n2024-06-26,101.10,103.20,100.30,102.45,1000\n2024-06-27,102.50,105.60,102.10,104.85,1200\n2024-06-28,104.90,108.30,104.20,107.35,1500\n"

// goalFile has ACME's prices as of 2024-06-30, and two criteria, of which the second wants recent data.
func goalFile(goalKeys, tools string, tasks ...string) string {
	return fmt.Sprintf(`market: {symbols: [ACME], as_of: 2024-06-30, files: {ACME: acme.csv}}
goal: {objective: Decide whether ACME is fairly priced, criteria: [State the thesis, {text: Use recent prices, max_age_days: 7}], %s}
`, goalKeys) + team("tools: ["+tools+"]", tasks...)
}

func goalProject(t *testing.T, file string, answer func(*st.Call) st.Reply) (*st.Project, *st.Model) {
	t.Helper()
	m := st.NewModel(t, answer)
	return st.NewProject(t, "task.yaml", file, "acme.csv", goalPrices, "notes.txt", "The thesis").Use(m), m
}

// playing gives these turns to every task, and then answers.
func playing(turns ...st.Reply) func(*st.Call) st.Reply {
	return st.Play(turns, func(*st.Call) string { return "Fairly priced." })
}

func citing(r st.Reply, criterion int, more ...any) st.Reply {
	return r.And("add_goal_evidence", append([]any{"criterion_index", criterion, "text", "ACME closed at 107.35", "tool_call_id", "prefetch"}, more...)...)
}

func completing(r st.Reply, criteria ...int) st.Reply {
	var audit []map[string]any
	for _, n := range criteria {
		audit = append(audit, map[string]any{"criterion_index": n, "result": "satisfied"})
	}
	return r.And("update_research_goal_status", "status", "complete", "audit", audit)
}

// meeting meets the whole goal in one turn, whose calls must take effect in their order.
func meeting() st.Reply { return completing(citing(citing(st.Reply{}, 1), 2), 1, 2) }

func goalResults(p *st.Project) (texts []string) {
	for _, e := range p.Events(events.ToolResult) {
		if swarm.IsGoalTool(e.Data.Tool) {
			texts = append(texts, e.Body.Text)
		}
	}
	return texts
}

func shownGoal(p *st.Project, args ...string) (g events.Goal) {
	p.T.Helper()
	if err := events.Decode([]byte(p.Run(0, append([]string{"goal", "show", "--json"}, args...)...).Out.String()), &g); err != nil {
		p.T.Fatal(err)
	}
	return g
}

// wantGoal also requires that the log tells the goal exactly as the ledger does.
func wantGoal(p *st.Project, status string, evidence int) events.Goal {
	p.T.Helper()
	g := shownGoal(p)
	if g.Status != status || len(g.Evidence) != evidence {
		p.T.Fatalf("want %s with %d pieces of evidence: %s\n%s", status, evidence, events.Encode(g), strings.Join(goalResults(p), "\n"))
	}
	if logged := events.Encode(p.Status().Goal); string(logged) != string(events.Encode(g)) {
		p.T.Errorf("the log has %s\nthe ledger has %s", logged, events.Encode(g))
	}
	return g
}

func TestGoalIsMetByATeam(t *testing.T) {
	t.Parallel()
	p, m := goalProject(t, goalFile("", "get_market_data", "data", "decide, depends_on: [data]"), func(c *st.Call) st.Reply {
		if c.Prompt() == "data" {
			return playing(st.Tool("get_market_data", "codes", []string{"ACME"}), citing(st.Reply{}, 2, "tool_call_id", "call_1", "data_as_of", "2024-06-30"))(c)
		}
		return playing(completing(citing(st.Tool("get_research_goal"), 1, "tool_call_id", "data#1"), 1, 2))(c)
	})
	run := p.Run(0, "run", "task.yaml")
	st.Contains(t, run.Err.String(), "goal is now complete")
	g := wantGoal(p, events.GoalComplete, 2)
	if e := g.Evidence[0]; e.DataAsOf != "2024-06-28" || e.ToolCallID != "data#1" || g.Session != p.Status().RunID {
		t.Errorf("%+v", g)
	}
	st.Contains(t, goalResults(p)[0], `"verification_status":"verified"`)
	st.Contains(t, goalResults(p)[1], g.Evidence[0].ID, `"paging"`)
	for _, call := range m.Calls() {
		st.Contains(t, call.Raw, "Decide whether ACME", "Use recent prices", "start_research_goal", "3 to 5 criteria")
		if strings.Contains(call.Raw, "live_trading") {
			t.Fatal("a schema offers the trading tier")
		}
	}
	for _, e := range p.Events("") {
		if strings.Contains(string(events.Encode(e.Data)), "ACME") && strings.HasPrefix(string(e.Type), "goal") {
			t.Errorf("the goal's text is public in %s", e.Type)
		}
	}
}

func TestGoalOwnerIsSentBack(t *testing.T) {
	t.Parallel()
	answer, one := st.Reply{Text: "Done."}, citing(st.Reply{}, 1)
	for name, c := range map[string]struct {
		keys       string
		turns      []st.Reply
		exit, back int
		suppressed string
	}{
		"until it completes":    {"", []st.Reply{answer, meeting()}, 0, 1, ""},
		"not without progress":  {"", []st.Reply{answer, citing(st.Reply{}, 1, "tool_call_id", "nope")}, 3, 1, swarm.ReasonNoProgress},
		"at most three times":   {"", []st.Reply{answer, one, answer, one, answer, one}, 3, 3, swarm.ReasonLimit},
		"or as often as is set": {"max_continuations: 1", []st.Reply{answer, one}, 3, 1, swarm.ReasonLimit},
		"not when blocked":      {"", []st.Reply{st.Tool("update_research_goal_status", "status", "blocked", "recap", "No filings")}, 3, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, _ := goalProject(t, goalFile(c.keys, "", "first", "last, depends_on: [first]"), func(call *st.Call) st.Reply {
				if call.Prompt() == "first" {
					return answer
				}
				return playing(c.turns...)(call)
			})
			run := p.Run(c.exit, "run", "task.yaml")
			back, suppressed := p.Events(events.GoalContinuation), ""
			for _, e := range p.Events(events.GoalContinuationSuppressed) {
				suppressed += e.Data.Reason
			}
			if len(back) != c.back || suppressed != c.suppressed || len(p.Events(events.TaskStarted)) != 2 {
				t.Errorf("sent back %d times, suppressed %q", len(back), suppressed)
			}
			for _, e := range p.Events(events.AgentNote) {
				st.Contains(t, e.TaskID+e.Body.Text, "lastThe research goal is not complete", "2. Use recent prices")
			}
			if c.exit == 3 {
				st.Contains(t, run.Err.String(), "2. Use recent prices", "swarm goal waive")
				st.Contains(t, run.Out.String(), "Fairly priced.")
			}
		})
	}
}

func TestGoalResumeGivesTheOwnerAnotherChance(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ keys, more, owner, id string }{
		"last":  {"", "", "own", "own"},
		"named": {"owner: own", "  - {id: after, agent_id: a, prompt_template: after, depends_on: [own]}\n", "own", "own"},
		"batch": {"", "", `own, for_each: '["x", "y"]'`, "own.2"},
		"loop":  {"", "loops: [{tasks: [own], max_rounds: 2}]", "own", "own.r2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, m := goalProject(t, goalFile(c.keys, "write_file", c.owner)+c.more, playing(
				st.Tool("write_file", "path", "a.txt", "content", "first"), st.Reply{Text: "Done."},
				st.Tool("update_research_goal_status", "status", "blocked"), st.Reply{Text: "Stuck."},
				meeting().And("write_file", "path", "a.txt", "content", "second"),
			))
			p.Run(3, "run", "task.yaml")
			wantGoal(p, events.GoalBlocked, 0)
			before := len(m.Calls())
			st.Contains(t, p.Run(0, "resume").Err.String(), c.id+" goes on")
			wantGoal(p, events.GoalComplete, 2)
			if got := p.Read(".swarm/latest/artifacts/" + c.id + "/a.txt"); got != "second" || len(m.Calls()) != before+2 {
				t.Errorf("artifact %q after %d more calls", got, len(m.Calls())-before)
			}
			st.Contains(t, taskOf(t, p.Status(), "own").Result, "Fairly priced.")
		})
	}
}

func TestGoalStartedByAModel(t *testing.T) {
	t.Parallel()
	file := "market: {symbols: [ACME], files: {ACME: acme.csv}}\n" + team("tools: [start_research_goal]", "own")
	p, _ := goalProject(t, file, playing(
		citing(st.Tool("get_research_goal"), 1).And("start_research_goal", "objective", "Study ACME", "risk_tier", "live_trading_or_execution"),
		st.Tool("start_research_goal", "objective", "Study ACME").And("start_research_goal", "objective", "Value ACME", "criteria", []string{"A", "B"}),
		st.Reply{Text: "Done."}, meeting(),
	))
	p.Run(0, "run", "task.yaml")
	if g := wantGoal(p, events.GoalComplete, 2); g.SetBy != events.ByModel || len(p.Events(events.GoalContinuation)) != 1 {
		t.Errorf("%+v", g)
	}
	for i, want := range []string{"no_goal", "stale_goal", "never trades"} {
		st.Contains(t, goalResults(p)[i], want)
	}
	st.Contains(t, p.Run(0, "goal", "list").Out.String(), "superseded")
}

func TestGoalBudgetHoldsAcrossRuns(t *testing.T) {
	t.Parallel()
	p, m := goalProject(t, goalFile("budget: {turns: 3}", "", "own"), playing(st.Reply{Text: "Done."}, st.Reply{Text: "Done."}, meeting()))
	p.Run(3, "run", "task.yaml", "--session", "s")
	wantGoal(p, events.GoalActive, 0)
	st.Contains(t, p.Run(3, "run", "task.yaml", "--session", "s").Err.String(), "swarm goal resume --budget", "2. Use recent prices")
	p.Run(3, "resume")
	if g := wantGoal(p, events.GoalBudgetLimited, 0); len(m.Calls()) != 3 || g.Used().Turns != 3 {
		t.Fatalf("%d calls, and %+v used", len(m.Calls()), g.Used())
	}
	p.Run(0, "goal", "resume", "--budget-turns", "20")
	p.Run(3, "resume")
	p.Run(0, "resume")
	wantGoal(p, events.GoalComplete, 2)
}

func TestGoalIsLimitedByAnyBudget(t *testing.T) {
	t.Parallel()
	for keys, flags := range map[string][]string{"": {"--budget-tokens", "20"}, "budget: {tokens: 20}": nil, "budget: {time: 50ms}": nil} {
		p, _ := goalProject(t, goalFile(keys, "", "own"), func(c *st.Call) st.Reply {
			if strings.Contains(keys, "time") {
				<-c.Context.Done()
			}
			return playing(meeting())(c)
		})
		p.Run(3, append([]string{"run", "task.yaml"}, flags...)...)
		if wantGoal(p, events.GoalBudgetLimited, 0); flags != nil {
			p.Run(0, "resume", "--budget-tokens", "900000")
		}
	}
}

func TestGoalPolicyStopsATaskFile(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		`objective: "Buy 100 shares of {x}"`:                        "task.yaml:2:",
		"objective: Study it, criteria: [A, 立即下单]":                  "asks to place an order",
		"objective: Study it, risk_tier: live_trading_or_execution": "never trades",
		"objective: Study it, risk_tier: safe":                      "research_general",
	} {
		p, m := goalProject(t, "variables: [{name: x, default: NVDA}]\ngoal: {"+keys+"}\n"+team("", "own"), playing())
		st.Contains(t, p.Run(2, "run", "task.yaml").Err.String(), want)
		if p.Run(2, "validate", "task.yaml"); len(m.Calls()) > 0 {
			t.Error("a model was called")
		}
	}
}

func TestGoalToolsWorkFromAnotherProcess(t *testing.T) {
	t.Parallel()
	p, _ := goalProject(t, goalFile("", "", "own"), playing(st.Reply{Text: "Done."}, meeting()))
	run := p.Start("run", "task.yaml", "--no-local-worker")
	p.Await(events.GoalSnapshot, "")
	p.Start("worker")
	run.Exits(0)
	wantGoal(p, events.GoalComplete, 2)
}
