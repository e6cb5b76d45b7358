package runtime

import (
	"context"

	"swarm/swarm"
	"swarm/swarm/wire"
)

// planGoal checks the goal's policy, and gives agents the goal tools.
func (p *prepared) planGoal() error { return nil }

// usesGoal reports whether the run has a goal, or an agent that can start one.
func usesGoal(*swarm.Plan) bool { return false }

// goalKeeper is the coordinator's side of the goal.
type goalKeeper struct{}

// joinGoal runs on the loop, after run_started or run_resumed is committed and before any task starts.
func (c *coordinator) joinGoal(context.Context) error { return nil }

// leaveGoal runs on the loop, just before run_completed.
func (c *coordinator) leaveGoal(context.Context) error { return nil }

func (*goalKeeper) close() {}

// reviewGoal sends the goal's owner back while the goal is open.
func (c *coordinator) reviewGoal(context.Context, swarm.Attempt) (wire.Verdict, error) {
	return wire.Verdict{}, nil
}
