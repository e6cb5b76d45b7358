package runtime

import (
	"context"
	"fmt"
	"slices"

	"swarm/events"
	"swarm/goal"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/yamlfile"
)

// planGoal checks the goal's policy, and gives agents the goal tools where the
// file has a goal, or the session has one to carry on.
func (p *prepared) planGoal(ctx context.Context, s store.Store) error {
	plan, file := p.plan, &p.plan.File
	if plan.Session != "" {
		if err := goal.CheckSession(plan.Session); err != nil {
			return fmt.Errorf("--session: %w", err)
		}
	}
	shared := file.Goal != nil
	if shared {
		p.checkGoal()
	}
	if (shared || plan.Session != "" || usesGoal(plan)) && goal.Exists(s.Ledger()) {
		// This also finds a ledger that cannot be used, before a run is made.
		current, err := hasCurrentGoal(ctx, s, plan.Session)
		if err != nil {
			return err
		}
		shared = shared || current
	}
	for i := range file.Agents {
		agent := &file.Agents[i]
		for _, name := range swarm.GoalTools() {
			// Whoever may start a goal must be able to finish it.
			if (shared || slices.Contains(agent.Tools, swarm.StartGoalTool)) && !slices.Contains(agent.Tools, name) {
				agent.Tools = append(slices.Clip(agent.Tools), name)
			}
		}
	}
	return nil
}

func (p *prepared) checkGoal() {
	file, spec := &p.plan.File, specOf(p.plan)
	spec.Problems(func(err error, place ...any) { p.source.Problem(append(yamlfile.Path{"goal"}, place...), "%v", err) })
	if slices.ContainsFunc(file.Tasks, func(t swarm.TaskDef) bool { return t.ID == file.Goal.Owner && t.Command != "" }) {
		p.source.Problem(yamlfile.Path{"goal", "owner"}, "%s is a command, and the owner must be an agent's task", file.Goal.Owner)
	}
}

func hasCurrentGoal(ctx context.Context, s store.Store, session string) (bool, error) {
	ledger, err := s.OpenLedger()
	if err != nil {
		return false, err
	}
	defer ledger.Close()
	g, err := ledger.Latest(ctx, session)
	return g != nil && !g.Closed(), err
}

// specOf describes the task file's goal.
func specOf(plan *swarm.Plan) goal.Spec {
	g := plan.File.Goal
	spec := goal.Spec{
		Objective: g.Objective, RiskTier: g.RiskTier, AsOf: plan.File.Market.AsOf,
		Budget: events.Effort{Tokens: g.Budget.Tokens, Turns: g.Budget.Turns, Seconds: g.Budget.Time.D().Seconds()},
	}
	for _, c := range g.Criteria {
		spec.Criteria = append(spec.Criteria, events.Criterion{Text: c.Text, Required: c.Required == nil || *c.Required, MaxAgeDays: c.MaxAgeDays})
	}
	return spec
}

// usesGoal reports whether the run has a goal, or an agent that can start one.
func usesGoal(plan *swarm.Plan) bool {
	return plan.File.Goal != nil ||
		slices.ContainsFunc(plan.File.Agents, func(a swarm.Agent) bool { return slices.ContainsFunc(a.Tools, swarm.IsGoalTool) })
}
