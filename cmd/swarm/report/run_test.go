package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"swarm/events"
	"swarm/swarm"
)

func started(t rapid.TB, file string, at time.Time) *swarm.Scheduler {
	plan, _, err := swarm.Load("task.yaml", []byte("agents: [{id: a}]\n"+file), swarm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := swarm.NewScheduler(&swarm.State{KeepSteps: true}).At(at)
	s.Start("run", plan)
	return s
}

func claim(s *swarm.Scheduler) swarm.Attempt {
	s.Advance()
	a := s.Drain().Offers[0]
	s.Claim(a, "w", 100_000)
	return a
}

func TestTimelineShowsSetbacksAndCutsIdleTime(t *testing.T) {
	now := time.Date(2024, 6, 28, 9, 0, 0, 0, time.UTC)
	s := started(t, "tasks: [{id: t, agent_id: a, prompt_template: p}]", now)
	pass := func(d time.Duration) { // in ticks, as a live coordinator does
		for end := now.Add(d); now.Before(end); {
			now = now.Add(100 * time.Millisecond)
			s.At(now).Tick()
		}
	}
	a := claim(s)
	pass(5 * time.Second)
	s.Report(a, nil, &swarm.End{Reason: swarm.ReasonBadResult, Body: events.Body{Error: "the answer is empty"}})
	claim(s)
	for s.Task("t").Status == swarm.Running {
		pass(100 * time.Millisecond)
	}
	now = now.Add(8 * time.Hour)
	a = claim(s.At(now))
	pass(5 * time.Second)
	s.Report(a, nil, &swarm.End{Body: events.Body{Text: "Done."}})

	line := (&Run{State: s.State}).WholeTimeline()
	row := line.Rows[0]
	if row.Setbacks != "retried ×1, stale ×1" || len(row.Bars) != 3 || len(line.Cuts) != 1 || line.Length.Round(time.Second) != 20*time.Second {
		t.Fatalf("%+v", line)
	}
	if !strings.Contains(row.Bars[0].Title, "the answer is empty") || !strings.Contains(row.Bars[1].Title, "silent") || row.Bars[2].X != line.Cuts[0] {
		t.Errorf("%+v", row.Bars)
	}
}

func TestGraphIsBoundedAndOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := "tasks:\n"
		for i := range rapid.IntRange(1, 60).Draw(t, "tasks") {
			var deps []string
			if i > 0 {
				for _, dep := range rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 0, min(i, 3), rapid.ID).Draw(t, "deps") {
					deps = append(deps, fmt.Sprint("t", dep))
				}
			}
			file += fmt.Sprintf("  - {id: t%d, agent_id: a, prompt_template: p, depends_on: [%s]}\n", i, strings.Join(deps, ","))
		}
		s := started(t, file, time.Unix(0, 0))
		g := (&Run{State: s.State}).Graph()
		named, shown := map[string]*Node{}, g.Omitted
		for i, n := range g.Nodes {
			named[n.Label] = n
			stands := 1
			_, _ = fmt.Sscanf(n.Label, "%d more", &stands)
			shown += stands
			if n.Y < 0 || n.Y+nodeHeight > g.Height || n.X+nodeWidth > g.Width || i > 0 && g.Nodes[i-1].X == n.X && g.Nodes[i-1].Y+nodeHeight > n.Y {
				t.Fatalf("%s lies outside the graph or on another node", n.Label)
			}
		}
		if shown != len(s.Roots) || len(g.Nodes) > graphColumns*graphRows {
			t.Fatalf("%d nodes stand for %d of %d tasks", len(g.Nodes), shown, len(s.Roots))
		}
		for _, task := range s.Roots {
			for _, dep := range task.Def.DependsOn {
				if from, to := named[dep], named[task.ID]; from != nil && to != nil && from.X >= to.X {
					t.Fatalf("%s is not left of %s", dep, task.ID)
				}
			}
		}
	})
}
