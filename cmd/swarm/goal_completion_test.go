package main

import (
	"strings"
	"sync/atomic"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

func TestGoalIsNotCompletedByAnAttemptThatFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own, more string
		then      st.Reply
	}{
		"empty answer":   {"own", "", st.Reply{}},
		"timeout":        {"own, timeout_seconds: 3", "", st.Reply{Text: "hang"}},
		"strict figures": {"own", "figures: strict\n", st.Reply{Text: "ACME closed at 103.33."}},
		"schema":         {"own, output_schema: {type: object}", "", st.Reply{Text: "Fair."}},
		"provider":       {"own", "", st.Reply{Status: 400}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := strings.Replace(goalFile("", "", c.own), "tools:", "max_retries: 0, tools:", 1) + c.more
			p, _ := goalProject(t, file, func(call *st.Call) st.Reply {
				if call.Turn() == 0 {
					return meeting()
				} else if c.then.Text == "hang" {
					<-call.Context.Done()
				}
				return c.then
			})
			if out := p.Run(1, "run", "task.yaml").Err.String(); strings.Contains(out, "goal is now complete") {
				t.Error(out)
			}
			wantGoal(p, events.GoalActive, 2)
			p.Run(0, "verify")
		})
	}
}

func TestGoalMustBeMetAgainByARetry(t *testing.T) {
	t.Parallel()
	// The evidence is another task's and stays, so only the completion itself is discarded.
	for exit, retry := range map[int][]st.Reply{3: nil, 0: {completing(st.Reply{})}} {
		var starts atomic.Int32
		p, _ := goalProject(t, goalFile("", "", "data", "own, depends_on: [data]"), func(c *st.Call) st.Reply {
			switch {
			case c.Prompt() == "data":
				return playing(citing(citing(st.Reply{}, 1), 2))(c)
			case c.Turn() == 0 && starts.Add(1) > 1 || starts.Load() > 1:
				return playing(retry...)(c)
			}
			return playing(completing(st.Reply{}, 1, 2), st.Reply{})(c)
		})
		p.Run(exit, "run", "task.yaml")
		wantGoal(p, map[int]string{3: events.GoalActive, 0: events.GoalComplete}[exit], 2)
	}
}

func TestGoalCompletesWithItsRun(t *testing.T) {
	t.Parallel()
	for name, waive := range map[string]bool{"by a model": false, "by a waiver": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			p, m := goalProject(t, goalFile("owner: own", "", "own", "after, depends_on: [own]"), func(c *st.Call) st.Reply {
				switch {
				case c.Prompt() == "own" && waive:
					return playing(completing(citing(st.Reply{}, 1), 1))(c)
				case c.Prompt() == "own":
					return playing(meeting())(c)
				case !mended.Load():
					return st.Reply{Status: 400}
				}
				return st.Reply{Text: "Done."}
			})
			p.Run(1, "run", "task.yaml")
			evidence := 2
			if waive {
				evidence = 1
				p.Run(0, "goal", "waive", "2", "--note", "No prices")
				p.Run(1, "resume")
			}
			wantGoal(p, events.GoalActive, evidence)
			before := len(m.Calls())
			mended.Store(true)
			p.Run(0, "resume")
			if wantGoal(p, events.GoalComplete, evidence); len(m.Calls()) != before+1 {
				t.Errorf("%d more calls", len(m.Calls())-before)
			}
		})
	}
}

func TestAPausedGoalWaitsForItsUserThoughItIsMet(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	p, m := goalProject(t, goalFile("", "", "own"), func(c *st.Call) st.Reply {
		if c.Turn() > 0 {
			held(c, release)
		}
		return playing(meeting())(c)
	})
	run := p.Start("run", "task.yaml")
	p.Await(events.GoalCompletionHeld, "own")
	p.Run(0, "goal", "pause")
	close(release)
	st.Contains(t, run.Exits(3).Err.String(), "swarm goal resume")
	p.Run(3, "resume")
	wantGoal(p, events.GoalPaused, 2)
	p.Run(0, "goal", "resume")
	p.Run(0, "resume")
	if wantGoal(p, events.GoalComplete, 2); len(m.Calls()) != 2 {
		t.Errorf("%d calls", len(m.Calls()))
	}
}

func TestGoalCompletionFallsWithWhatItRestsOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own, status string
		then        st.Reply
	}{
		"a later status": {"own", events.GoalBlocked, st.Tool("update_research_goal_status", "status", "blocked")},
		"taken back":     {"own", events.GoalActive, st.Tool("update_research_goal_status", "status", "active", "recap", "It is not met after all")},
		"a failed item":  {`own, for_each: '["x", "y"]', max_failures: 1`, events.GoalActive, st.Reply{Status: 400}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, _ := goalProject(t, goalFile("", "", c.own), func(call *st.Call) st.Reply {
				if !strings.Contains(call.Raw, "You own the goal") {
					return st.Reply{Text: "Done."}
				}
				return playing(meeting(), c.then)(call)
			})
			p.Run(3, "run", "task.yaml")
			wantGoal(p, c.status, 2)
		})
	}
	t.Run("another task's evidence", func(t *testing.T) {
		t.Parallel()
		cited, met := make(chan struct{}), make(chan struct{})
		var starts atomic.Int32
		p, _ := goalProject(t, goalFile("", "", "data", "own"), func(c *st.Call) st.Reply {
			switch {
			case c.Prompt() == "own" && c.Turn() == 0:
				<-cited
				return completing(st.Reply{}, 1, 2)
			case c.Prompt() == "own" && c.Turn() == 1:
				close(met)
			case c.Prompt() == "data" && c.Turn() == 0 && starts.Add(1) == 1:
				return citing(citing(st.Reply{}, 1), 2)
			case c.Prompt() == "data" && c.Turn() == 1:
				close(cited)
				<-met
				return st.Reply{}
			}
			return st.Reply{Text: "Done."}
		})
		p.Run(3, "run", "task.yaml")
		wantGoal(p, events.GoalActive, 2)
	})
}
