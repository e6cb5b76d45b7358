package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm"
)

func TestGoalOfAnotherFileSupersedes(t *testing.T) {
	t.Parallel()
	file := goalFile("max_continuations: 0", "", "own")
	p, _ := goalProject(t, file, playing(citing(st.Reply{}, 1)))
	p.Run(3, "run", "task.yaml", "--session", "s")
	old := shownGoal(p)
	p.Write("task.yaml", strings.Replace(file, "State the thesis", "State the risks", 1))
	st.Contains(t, p.Run(3, "run", "task.yaml", "--session", "s").Err.String(), old.ID+" is superseded")
	if wantGoal(p, events.GoalActive, 1); shownGoal(p, old.ID).Status != events.GoalSuperseded {
		t.Error("the old goal is still current")
	}
}

func TestGoalThatAPersonCancelledIsNotReplacedByAModel(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	p, _ := goalProject(t, goalFile("", "", "own"), func(c *st.Call) st.Reply {
		held(c, release)
		return playing(st.Tool("start_research_goal", "objective", "Something easier", "criteria", []string{"A", "B"}), meeting())(c)
	})
	run := p.Start("run", "task.yaml")
	p.Await(events.TaskStarted, "own")
	p.Run(0, "goal", "cancel")
	close(release)
	run.Exits(3)
	wantGoal(p, events.GoalCancelled, 0)
}

func TestGoalStartedByAModelIsNotSkippedByReuse(t *testing.T) {
	t.Parallel()
	p, _ := goalProject(t, team("tools: [start_research_goal]", "own"), playing(st.Tool("start_research_goal", "objective", "Study ACME")))
	p.Run(3, "run", "task.yaml")
	st.Contains(t, p.Run(3, "run", "task.yaml", "--reuse", "latest").Err.String(), "the goal needs its work")
}

func TestGoalCarriesOnInItsSession(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--session", "s"}, {"--session", "s", "--reuse", "latest"}, {"--reuse", "latest"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			t.Parallel()
			var later atomic.Bool
			p, m := goalProject(t, goalFile("", "", "data", "own, depends_on: [data]"), func(c *st.Call) st.Reply {
				switch {
				case c.Prompt() == "data" && !later.Load():
					return playing(citing(st.Reply{}, 1))(c)
				case c.Prompt() == "own" && later.Load():
					return playing(completing(citing(st.Reply{}, 2), 1, 2))(c)
				}
				return playing()(c)
			})
			p.Run(3, "run", "task.yaml", "--session", "s")
			first, before := shownGoal(p), len(m.Calls())
			later.Store(true)
			p.Run(0, append([]string{"run", "task.yaml"}, flags...)...)
			if g := wantGoal(p, events.GoalComplete, 2); (g.ID == first.ID) != slices.Contains(flags, "s") {
				t.Errorf("%s, then %s", first.ID, g.ID)
			}
			if paid := len(m.Calls()) - before; slices.Contains(flags, "--reuse") && paid != 2 {
				t.Errorf("%d calls, want only the owner's two", paid)
			}
		})
	}
}

func TestGoalOfASessionReachesAFileWithoutOne(t *testing.T) {
	t.Parallel()
	file := "market: {symbols: [ACME], files: {ACME: acme.csv}}\n" + team("", "own")
	p, _ := goalProject(t, file, playing(
		st.Tool("start_research_goal", "objective", "Something easier").And("update_research_goal_status", "status", "cancelled").
			And("update_research_goal_status", "status", "complete", "audit", []map[string]any{{"criterion_index": 1, "result": events.Waived, "notes": "fine"}}),
		citing(citing(citing(st.Reply{}, 1, "expected_goal_id", "goal_other"), 1, "data_as_of", "banana"), 1, "data_as_of", "2999-01-01"),
		citing(st.Reply{}, 1, "data_as_of", "2025-01-01"),
	))
	p.Run(0, "run", "task.yaml", "--session", "my notes")
	if _, err := os.Stat(filepath.Join(p.Dir, ".swarm", "goals.db")); err == nil || p.Status().Goal != nil {
		t.Error("a run without a goal made a ledger")
	}
	p.Run(0, "goal", "start", "Value ACME", "--session", "my notes", "--criterion", "Use recent prices", "--max-age-days", "1=7")
	st.Contains(t, p.Run(3, "run", "task.yaml", "--session", "my notes").Err.String(), "its evidence is stale", "--session 'my notes'")
	wantGoal(p, events.GoalNeedsRefresh, 1)
	for i, want := range []string{"only the user can replace", "only the user can cancel", "swarm goal waive", `"stale_goal"`, "no date", "in the future", "2024-06-28"} {
		st.Contains(t, goalResults(p)[i], want)
	}
}

func TestGoalHeedsAPersonDuringARun(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"pause", "cancel", "start"} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			release := make(chan struct{})
			p, _ := goalProject(t, goalFile("", "", "first", "own, depends_on: [first]"), func(c *st.Call) st.Reply {
				if c.Prompt() == "own" {
					return playing(meeting())(c)
				}
				held(c, release)
				return playing(citing(st.Reply{}, 1))(c)
			})
			run := p.Start("run", "task.yaml")
			p.Await(events.TaskStarted, "first")
			p.Run(0, append([]string{"goal", verb}, map[string][]string{"start": {"Value ACME", "--criterion", "A", "--criterion", "B"}}[verb]...)...)
			p.Await(events.GoalUpdated, "")
			close(release)
			if verb == "start" { // the first task was shown the old goal, and the owner the new
				run.Exits(0)
				st.Contains(t, goalResults(p)[0], "stale_goal")
				wantGoal(p, events.GoalComplete, 2)
				return
			}
			if run.Exits(3); taskOf(t, p.Status(), "own").Status != swarm.Pending {
				t.Error("a task was started")
			}
			if advice := p.Run(3, "resume").Err.String(); verb == "pause" {
				st.Contains(t, advice, "swarm goal resume")
				p.Run(0, "goal", "resume")
				p.Run(0, "resume")
			} else {
				st.Contains(t, advice, "swarm goal start")
			}
		})
	}
}

func TestGoalSettledByAPersonCompletesOnResume(t *testing.T) {
	t.Parallel()
	p, m := goalProject(t, goalFile("", "", "own"), playing())
	p.Run(3, "run", "task.yaml")
	st.Contains(t, p.Run(0, "goal", "show").Out.String(), "open: no verified evidence")
	p.Run(0, "goal", "evidence", "My notes state it", "--criterion", "1", "--file", "notes.txt")
	p.Run(0, "goal", "waive", "2", "--note", "It is unlisted")
	before := len(m.Calls())
	st.Contains(t, p.Run(0, "resume").Out.String(), "Fairly priced.")
	if wantGoal(p, events.GoalComplete, 1); len(m.Calls()) != before {
		t.Error("a model was paid")
	}
}
