package runtime

import (
	"context"
	"errors"
	"fmt"

	"swarm/events"
	"swarm/goal"
	"swarm/runtime/store"
	"swarm/worker/workspace"
)

// joinGoal runs on the loop, after run_started or run_resumed is committed and before any task starts.
func (c *coordinator) joinGoal(ctx context.Context) error {
	ctx, s := context.WithoutCancel(ctx), c.sched
	if !usesGoal(s.Plan) {
		return nil
	}
	resumed := s.Goal != nil
	if err := c.openLedger(resumed || s.Plan.File.Goal != nil); err != nil || c.goal.ledger == nil {
		return err
	}
	g, err := c.findGoal(ctx)
	if err != nil || g == nil {
		return err
	}
	if err := errors.Join(c.logSnapshot(g), c.chargeGoal(ctx, true), c.settleGoal(ctx)); err != nil {
		return err
	}
	if !resumed || !s.ResumedByChoice() {
		return nil
	}
	if owner := s.ReopenOwner(); owner != nil {
		return workspace.RemoveAll(store.Artifacts(c.dir, owner.ID)) // they are written again when it completes
	}
	return nil
}

// findGoal starts the task file's goal, or readies the one that the run carries on. It may find none.
func (c *coordinator) findGoal(ctx context.Context) (*events.Goal, error) {
	s, ledger := c.sched, c.goal.ledger
	if s.Goal != nil {
		if err := c.restoreGoal(ctx); err != nil {
			return nil, err
		}
		if own, err := ledger.Get(ctx, s.Goal.ID); err != nil || own.Status == events.GoalComplete {
			return own, err
		}
	}
	for {
		g, err := c.enterSession(ctx)
		if refusal, ok := errors.AsType[*goal.Refusal](err); !ok || refusal.Kind != goal.StaleGoal {
			return g, err
		}
	}
}

// enterSession fails with a stale goal if another run or a person got there in the same moment.
func (c *coordinator) enterSession(ctx context.Context) (*events.Goal, error) {
	s, ledger, ref := c.sched, c.goal.ledger, goal.Ref{Session: c.sched.Session()}
	latest, err := ledger.Latest(ctx, ref.Session)
	if err != nil {
		return nil, err
	}
	if latest != nil && !latest.Closed() {
		ref.ID = latest.ID
	}
	var spec goal.Spec
	if s.Goal == nil && s.Plan.File.Goal != nil {
		if spec = specOf(s.Plan); ref.ID == "" || !spec.Describes(latest) || latest.SetBy != events.ByPerson {
			g, err := ledger.Start(ctx, goal.Person(), ref, spec)
			if err == nil && ref.ID != "" {
				s.Warn(fmt.Sprintf("the task file's goal differs from that of session %s, and replaces it; %s is superseded", ref.Session, ref.ID))
			}
			return g, err
		}
	}
	switch {
	case ref.ID != "":
		return ledger.Join(ctx, ref, s.Plan.File.Market.AsOf, spec.Budget, s.Goal == nil || s.ResumedByChoice())
	case s.Goal != nil:
		return ledger.Get(ctx, s.Goal.ID)
	}
	return nil, nil
}

// restoreGoal rebuilds the goal from the log, where this machine's ledger lacks it or is behind.
func (c *coordinator) restoreGoal(ctx context.Context) error {
	if err := c.restoreCopies(c.sched.Goal.Evidence); err != nil {
		return err
	}
	return c.goal.ledger.Restore(ctx, *c.sched.Goal)
}

func (c *coordinator) restoreCopies(rows []events.Evidence) error {
	for _, row := range rows {
		if err := copyBlob(c.blobs, c.goal.ledger.Copies, row.Copy.Hash); err != nil {
			return err
		}
	}
	return nil
}

// carryEvidence gives the goal the evidence of the tasks that this batch reuses, so that they need not be paid for again.
func (c *coordinator) carryEvidence() error {
	rows := c.sched.ReusedEvidence()
	if len(rows) == 0 {
		return nil
	}
	if err := c.restoreCopies(rows); err != nil {
		return err
	}
	return errors.Join(unlessRefused(c.goal.ledger.Carry(c.alive, goal.RefTo(c.sched.Goal), rows)), c.syncGoal(c.alive, false))
}
