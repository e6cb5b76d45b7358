package runtime

import (
	"context"

	"swarm/swarm"
	"swarm/swarm/wire"
)

// planFigures settles the mode of figure tracing.
func (p *prepared) planFigures() {}

// reviews reports whether results are reviewed, for which completed tasks must keep their steps.
func reviews(plan *swarm.Plan) bool { return usesGoal(plan) }

// review judges a would-be result.
func (c *coordinator) review(ctx context.Context, a swarm.Attempt, _ string) (wire.Verdict, error) {
	return c.reviewGoal(ctx, a)
}
