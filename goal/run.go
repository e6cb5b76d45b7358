package goal

import (
	"context"
	"errors"
	"slices"

	"swarm/events"
)

// This file has the changes that a run's coordinator makes on its own account.

// Join readies a current goal for a run: its evidence is judged against asOf,
// or today, and the caps that budget sets replace its own. With retry, a goal
// that a model or a budget had stopped is active again; a person's pause and a
// compliance block wait for a person.
func (l *Ledger) Join(ctx context.Context, ref Ref, asOf string, budget events.Effort, retry bool) (*events.Goal, error) {
	return l.change(ctx, ref, nil, func(g *events.Goal) error {
		g.AsOf, g.Budget = asOf, withCaps(g.Budget, budget)
		if retry && !g.Workable() && g.StatusBy != events.ByPerson && g.Status != events.GoalComplianceBlocked {
			setStatus(g, events.GoalActive, events.ByRuntime, "")
		}
		return nil
	})
}

// Carry adds evidence that this ledger judged for an earlier goal with the same
// criteria. Its freshness is judged anew, and its hashes at completion.
func (l *Ledger) Carry(ctx context.Context, ref Ref, rows []events.Evidence) (*events.Goal, error) {
	return l.change(ctx, ref, nil, func(g *events.Goal) error {
		for _, row := range rows {
			if _, err := (Which{ID: row.CriterionID}).in(g); err != nil {
				return err
			}
			if !slices.ContainsFunc(g.Evidence, func(e events.Evidence) bool { return e.ID == row.ID }) {
				row.Revision = g.Revision
				g.Evidence = append(g.Evidence, row)
			}
		}
		return nil
	})
}

// Spend sets what a run has used in all. That is no change to the goal, so the revision stays.
func (l *Ledger) Spend(ctx context.Context, id, run string, used events.Effort) error {
	_, err := l.writer.ExecContext(ctx, `UPDATE goals SET body = json_patch(body, ?) WHERE id = ?`,
		string(events.Encode(map[string]any{"spent": map[string]events.Effort{run: used}})), id)
	return err
}

// Limit records that a budget has stopped the work.
func (l *Ledger) Limit(ctx context.Context, ref Ref) (*events.Goal, error) {
	return l.change(ctx, ref, nil, func(g *events.Goal) error {
		if g.Workable() {
			setStatus(g, events.GoalBudgetLimited, events.ByRuntime, "")
		}
		return nil
	})
}

// Settle completes a goal that needs no more of a model, because a person has
// waived, or given evidence for, every criterion that was open.
func (l *Ledger) Settle(ctx context.Context, g *events.Goal) error {
	if !g.Workable() || !g.SettledByPerson() {
		return nil
	}
	_, err := l.Update(ctx, Person(), RefTo(g), Accept(g, "the user settled what was open"))
	if _, refused := errors.AsType[*Refusal](err); refused {
		return nil // the goal shows what is still missing
	}
	return err
}
