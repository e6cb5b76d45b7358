package runtime

import (
	"errors"
	"testing"
	"time"

	"swarm/events"
	"swarm/goal"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// A call can be on its way to a service when its attempt is replaced.
func TestAFencedAttemptCannotChangeTheGoal(t *testing.T) {
	plan := &swarm.Plan{File: swarm.File{Agents: []swarm.Agent{{ID: "a"}}, Tasks: []swarm.TaskDef{{ID: "own", AgentID: "a"}}}}
	plan.File.SetDefaults()
	c := newCoordinator("run", Options{Store: store.Store(t.TempDir())}, nil)
	defer c.close()
	c.sched = swarm.NewScheduler(&swarm.State{KeepSteps: true}).At(time.Now())
	c.sched.Start(c.id, plan)
	c.sched.Advance()
	first, second := swarm.Attempt{Task: "own", Number: 1}, swarm.Attempt{Task: "own", Number: 2}
	c.sched.Claim(first, "w", 1000)
	c.holders["own"] = &holder{Attempt: first}
	c.helpers.Go(func() {
		for {
			select {
			case input := <-c.inbox:
				input()
				for _, then := range c.after {
					then()
				}
				c.after = nil
			case <-c.alive.Done():
				return
			}
		}
	})
	start := func(a swarm.Attempt) error {
		_, err := c.service(swarm.StartGoalTool)(t.Context(), a, events.Encode(wire.GoalCall[wire.StartGoal]{Number: 1, Args: wire.StartGoal{Objective: "Study ACME"}}))
		return err
	}
	for _, fence := range []func(){
		func() { c.sched.Report(first, nil, &swarm.End{Reason: swarm.ReasonStale}) },
		func() {
			c.sched.Advance()
			c.sched.Claim(second, "w", 1000)
			c.holders["own"] = &holder{Attempt: second}
		},
	} {
		if err := errors.Join(c.do(fence), start(first)); !errors.Is(err, errFenced) || goal.Exists(c.Store.Ledger()) {
			t.Fatalf("the replaced attempt got %v", err)
		}
	}
	if err := start(second); err != nil || !goal.Exists(c.Store.Ledger()) {
		t.Errorf("its successor got %v", err)
	}
}
