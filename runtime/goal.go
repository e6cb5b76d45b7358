package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"swarm/events"
	"swarm/goal"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
	"swarm/worker/workspace"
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

// settleGoal completes the goal if a person has settled all that was open.
func (c *coordinator) settleGoal(ctx context.Context) error {
	if err := c.syncGoal(ctx, false); err != nil {
		return err
	}
	return errors.Join(c.goal.ledger.Settle(ctx, c.sched.Goal), c.syncGoal(ctx, false))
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
		if err := c.settleGoal(ctx); err != nil {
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
