package runtime

import (
	"context"
	"slices"

	"swarm/events"
	"swarm/goal"
	"swarm/swarm"
)

// This file brings the log level with the ledger. All of it runs on the loop.

// syncGoal withdraws evidence that no longer holds, logs what has changed, and
// follows the session to the goal that replaced the run's. Only with adopt does
// a run take a goal when it has none, or has completed its own.
func (c *coordinator) syncGoal(ctx context.Context, adopt bool) error {
	s, ledger := c.sched, c.goal.ledger
	done := func() bool { return !adopt && (s.Goal == nil || s.Goal.Status == events.GoalComplete) }
	if ledger == nil || done() {
		return nil
	}
	if s.Goal != nil && !s.Goal.Closed() {
		if void := s.VoidEvidence(); len(void) > 0 {
			if err := unlessRefused(ledger.Withdraw(ctx, goal.RefTo(s.Goal), void)); err != nil {
				return err
			}
		}
	}
	id, revision, err := ledger.Head(ctx, s.Session())
	if err != nil || id == "" || s.Goal != nil && id == s.Goal.ID && revision == s.Goal.Revision {
		return err
	}
	if s.Goal != nil {
		own, err := ledger.Get(ctx, s.Goal.ID)
		if err == nil && own.Revision > s.Goal.Revision {
			err = c.logChanges(own)
		}
		if err != nil || id == s.Goal.ID || done() {
			return err
		}
	}
	next, err := ledger.Get(ctx, id)
	if err != nil || next.Closed() {
		return err
	}
	if next.AsOf != s.Plan.File.Market.AsOf {
		joined, err := ledger.Join(ctx, goal.RefTo(next), s.Plan.File.Market.AsOf, events.Effort{}, false)
		if err != nil {
			return unlessRefused(nil, err)
		}
		next = joined
	}
	return c.logSnapshot(next)
}

// logSnapshot logs all of g, and with it the copies of what it cites, so that the run's folder stands alone.
func (c *coordinator) logSnapshot(g *events.Goal) error {
	files, err := c.keepCopies(g.Evidence...)
	if err != nil {
		return err
	}
	c.sched.Emit(events.Event{Type: events.GoalSnapshot, Data: swarm.GoalData(g), Body: &events.Body{Detail: events.Encode(g), Files: files}})
	c.heedGoal(g, false)
	return nil
}

// logChanges logs the rows of g that are newer than the log's.
func (c *coordinator) logChanges(g *events.Goal) error {
	s := c.sched
	since, was := s.Goal.Revision, s.Goal.Status
	for _, row := range g.Evidence {
		if row.Revision <= since {
			continue
		}
		files, err := c.keepCopies(row)
		if err != nil {
			return err
		}
		data := events.Data{GoalID: g.ID, Name: row.ID, Status: row.Verification}
		s.Emit(events.Event{Type: events.GoalEvidence, Data: data, Body: &events.Body{Detail: events.Encode(row), Files: files}})
	}
	head, data := *g, swarm.GoalData(g)
	head.Evidence, head.Audit = nil, slices.DeleteFunc(slices.Clone(g.Audit), func(a events.Audit) bool { return a.Revision <= since })
	if g.Status != was {
		data.Reason = g.StatusBy
	}
	s.Emit(events.Event{Type: events.GoalUpdated, Data: data, Body: &events.Body{Detail: events.Encode(head)}})
	c.heedGoal(g, g.Status != was)
	return nil
}

func (c *coordinator) keepCopies(rows ...events.Evidence) (events.Files, error) {
	files := events.Files{}
	for _, row := range rows {
		if err := copyBlob(c.goal.ledger.Copies, c.blobs, row.Copy.Hash); err != nil {
			return nil, err
		}
		if c.blobs.Has(row.Copy.Hash) {
			files[row.ID] = row.Copy
		}
	}
	return files, nil
}

// heedGoal has the run keep to the goal's budget, and pause where a person has
// paused the goal or has just cancelled it.
func (c *coordinator) heedGoal(g *events.Goal, newStatus bool) {
	if !g.Closed() {
		c.sched.CapByGoal(g)
	}
	if g.StatusBy == events.ByPerson && (g.Status == events.GoalPaused || g.Status == events.GoalCancelled && newStatus) {
		c.sched.Pause(swarm.ReasonGoal, "the user "+g.Status+" the goal\n"+swarm.OpenCriteria(g)+"\n"+swarm.GoalAdvice(g))
	}
}
