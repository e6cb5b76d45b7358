package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"swarm/events"
	"swarm/goal"
	"swarm/swarm"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
)

const (
	// goalPoll is how soon a run sees what a person, or another run, did to its goal.
	goalPoll = 200 * time.Millisecond
	// spendEvery is how often the mere passing of time is charged to the goal, in seconds.
	spendEvery = 5
)

// goalKeeper is the coordinator's side of the goal. The ledger commits first;
// then the loop logs whatever the ledger has that the log has not, so one path
// serves the run's own changes, those of others, and recovery from a crash.
// Only the loop touches these fields.
type goalKeeper struct {
	ledger  *goal.Ledger // nil until it is needed
	charged events.Effort
}

func (k *goalKeeper) close() {
	if k.ledger != nil {
		_ = k.ledger.Close() // every change was committed
	}
}

// openLedger opens the ledger and starts to watch it. Without create, it leaves a missing one missing.
func (c *coordinator) openLedger(create bool) (err error) {
	if c.goal.ledger != nil || !create && !goal.Exists(c.Store.Ledger()) {
		return nil
	}
	if c.goal.ledger, err = c.Store.OpenLedger(); err != nil {
		return err
	}
	c.helpers.Go(func() {
		for sleep.For(c.alive, goalPoll) == nil {
			_ = c.do(func() { // it fails only when the run has ended
				c.fault = errors.Join(c.fault, c.syncGoal(c.alive, false), c.chargeGoal(c.alive, false))
			})
		}
	})
	return nil
}

// copyBlob passes over a blob that is missing: the audit refuses evidence without its copy.
func copyBlob(from, to events.Blobs, hash string) error {
	if to.Has(hash) || !from.Has(hash) {
		return nil
	}
	file, err := os.Open(from.Path(hash))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = to.Copy(file)
	return err
}

// unlessRefused is for the coordinator's own changes, which a goal that has just closed does not need.
func unlessRefused(_ *events.Goal, err error) error {
	if _, refused := errors.AsType[*goal.Refusal](err); refused {
		return nil
	}
	return err
}

// chargeGoal tells the ledger what the run has used, and takes what is left as the run's ceiling.
func (c *coordinator) chargeGoal(ctx context.Context, always bool) error {
	s, k := c.sched, &c.goal
	if s.Goal == nil {
		return nil
	}
	used := s.GoalEffort()
	if !always && used.Tokens == k.charged.Tokens && used.Turns == k.charged.Turns && used.Seconds < k.charged.Seconds+spendEvery {
		return nil
	}
	k.charged = used
	if err := k.ledger.Spend(ctx, s.Goal.ID, c.id, used); err != nil || !always && s.Goal.Budget == (events.Effort{}) {
		return err
	}
	g, err := k.ledger.Get(ctx, s.Goal.ID)
	if err == nil && !g.Closed() {
		s.CapByGoal(g)
	}
	return err
}

// settleGoal completes the goal once every task is done, if a model's completion
// still stands or a person has settled all that was open.
func (c *coordinator) settleGoal(ctx context.Context) error {
	s, ledger := c.sched, c.goal.ledger
	if err := c.syncGoal(ctx, false); err != nil || s.TasksDone() < len(s.Roots) {
		return err
	}
	// The ledger must not close on results that the log may yet lose.
	if err := c.commit(); err != nil {
		return err
	}
	held := s.HeldCompletion()
	if held == nil {
		return errors.Join(ledger.Settle(ctx, s.Goal), c.syncGoal(ctx, false))
	}
	by := goal.Model()
	by.Step = held.Step
	err := unlessRefused(ledger.Update(ctx, by, goal.RefTo(s.Goal), goal.Update{Status: events.GoalComplete, Recap: held.Recap}))
	return errors.Join(err, c.syncGoal(ctx, false))
}

// leaveGoal runs on the loop, just before run_completed.
func (c *coordinator) leaveGoal(ctx context.Context) error {
	s, ledger := c.sched, c.goal.ledger
	if s.Goal == nil {
		return nil
	}
	if err := errors.Join(c.settleGoal(ctx), c.chargeGoal(ctx, true)); err != nil {
		return err
	}
	g, err := ledger.Get(ctx, s.Goal.ID)
	if err != nil {
		return err
	}
	if _, reason, _ := s.Outcome(); g.Workable() && (reason == swarm.ReasonBudget || g.Exhausted()) {
		if err := unlessRefused(ledger.Limit(ctx, goal.RefTo(g))); err != nil {
			return err
		}
		if g, err = ledger.Get(ctx, g.ID); err != nil {
			return err
		}
	}
	return c.logChanges(g) // if only for what was spent
}

// reviewGoal sends the goal's owner back while the goal is open.
func (c *coordinator) reviewGoal(ctx context.Context, a swarm.Attempt) (verdict wire.Verdict, err error) {
	if !usesGoal(c.sched.Plan) {
		return verdict, nil
	}
	err = c.forAttempt(ctx, a, func(t *swarm.Task) error {
		if c.sched.Goal == nil {
			return nil
		}
		if err := c.syncGoal(ctx, false); err != nil {
			return err
		}
		if note := c.sched.ContinueGoal(t); note != "" {
			verdict = wire.Verdict{Kind: swarm.NoteGoal, Note: note}
		}
		return nil
	})
	if err != nil {
		return wire.Verdict{}, err
	}
	return verdict, nil
}

var errFenced = errors.New("this attempt has been replaced")

// forAttempt runs work on the loop, unless the attempt has been fenced. A failure of work stops the run.
func (c *coordinator) forAttempt(ctx context.Context, a swarm.Attempt, work func(*swarm.Task) error) error {
	var failure error
	if err := c.do(func() {
		t, h := c.sched.Task(a.Task), c.holders[a.Task]
		// A holder outlives its attempt until the batch is committed.
		if h == nil || h.Attempt != a || t.Status != swarm.Running {
			failure = errFenced
		} else {
			failure = work(t)
		}
	}); err != nil {
		return err
	}
	if failure != nil && !errors.Is(failure, errFenced) {
		return c.ledgerFault(ctx, failure)
	}
	return failure
}

// ledgerFault stops the run and waits for its end, so that the step is made
// again on resume, and no model is asked to mend a full disk.
func (c *coordinator) ledgerFault(ctx context.Context, err error) error {
	c.fail(fmt.Errorf("the goal ledger: %w", err))
	<-ctx.Done()
	return err
}
