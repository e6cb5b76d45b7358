package runtime

import (
	"context"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// reviews reports whether results are reviewed, for which completed tasks must keep their steps.
func reviews(plan *swarm.Plan) bool { return usesGoal(plan) || plan.Traces() }

// review judges a would-be result: first by the goal, then by its figures.
func (c *coordinator) review(ctx context.Context, a swarm.Attempt, result string) (wire.Verdict, error) {
	verdict, err := c.reviewGoal(ctx, a)
	if err != nil || verdict != (wire.Verdict{}) || !c.sched.Plan.Traces() {
		return verdict, err
	}
	found, err := c.trace(a.Task, result)
	if err != nil {
		return verdict, err
	}
	err = c.do(func() {
		t := c.sched.Task(a.Task)
		verdict = judgeFigures(c.sched.Plan.File.Figures, t, found)
		if verdict.Note == "" && len(found)+len(t.Figures) > 0 {
			c.sched.Report(a, []events.Event{events.Tracing(found)}, nil)
		}
	})
	return verdict, err
}
