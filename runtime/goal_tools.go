package runtime

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"swarm/events"
	"swarm/goal"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// goalCall is what a goal tool's service knows of the call, as the loop saw it.
type goalCall struct {
	ledger *goal.Ledger // nil where no goal has ever been set
	by     goal.Actor
	ref    goal.Ref
	named  bool        // the call itself gave the goal's id
	run    events.Goal // the run's goal, for its scalar fields; zero without one
	asOf   string
	held   bool // the run holds a completion of its goal

	completion *swarm.Completion // what the call itself adds to those
}

// goalService serves the goal tool of that name.
func (c *coordinator) goalService(name string) service {
	switch name {
	case swarm.StartGoalTool:
		return serveGoal(c, true, startGoal)
	case swarm.AddEvidenceTool:
		return serveGoal(c, false, addEvidence)
	case swarm.UpdateGoalTool:
		return serveGoal(c, false, updateGoal)
	}
	return serveGoal(c, false, getGoal)
}

type goalArgs interface{ Ref() wire.GoalRef }

// serveGoal has the ledger do its work away from the loop, and answers once the change is in the log too.
func serveGoal[In goalArgs](c *coordinator, starts bool, work func(context.Context, *goalCall, In) (wire.GoalAnswer, error)) service {
	return typed(func(ctx context.Context, a swarm.Attempt, in wire.GoalCall[In]) (answer wire.GoalAnswer, err error) {
		call, given := &goalCall{}, in.Args.Ref()
		if err := c.forAttempt(ctx, a, func(t *swarm.Task) error {
			if err := errors.Join(c.openLedger(starts), c.syncGoal(ctx, c.sched.Goal == nil)); err != nil {
				return err
			}
			*call = c.describeCall(t, in.Number, cmp.Or(given.GoalID, given.Expected))
			return nil
		}); err != nil {
			return answer, err
		}
		if given.GoalID != "" && given.Expected != "" && given.GoalID != given.Expected {
			return wire.GoalAnswer{Refusal: goal.StaleGoal, Error: "goal_id and expected_goal_id name different goals"}, nil
		}
		answer, err = work(ctx, call, in.Args)
		if refusal, ok := errors.AsType[*goal.Refusal](err); ok {
			if answer = (wire.GoalAnswer{Refusal: refusal.Kind, Error: refusal.Text}); refusal.Kind == goal.StaleGoal {
				answer.Error += ". See the goal as it stands with " + swarm.GetGoalTool
			}
		} else if err != nil {
			return answer, c.ledgerFault(ctx, err)
		}
		return answer, c.forAttempt(ctx, a, func(t *swarm.Task) error {
			err := c.syncGoal(ctx, starts && answer.Refusal == "")
			if call.completion != nil && c.sched.Goal.ID == call.run.ID {
				c.sched.HoldCompletion(t, *call.completion)
			}
			return err
		})
	})
}

func (c *coordinator) describeCall(t *swarm.Task, number int, named string) goalCall {
	s := c.sched
	call := goalCall{ledger: c.goal.ledger, by: goal.Model(), named: named != "", asOf: s.Plan.File.Market.AsOf}
	if s.Goal != nil {
		call.run, call.held = *s.Goal, s.HeldCompletion() != nil
	}
	call.by.Run, call.by.Task, call.by.Step, call.by.Witness = c.id, t.ID, s.StepKey(t, number), &witness{c, t.ID}
	call.ref = goal.Ref{Session: s.Session(), ID: cmp.Or(named, s.GoalShown(t.ID))}
	return call
}

// target is the goal to change. An agent that has been shown none means the run's.
func (call *goalCall) target() (goal.Ref, error) {
	if call.run.ID == "" {
		return call.ref, &goal.Refusal{Kind: goal.StaleGoal, Text: "this run has no goal"}
	}
	return goal.Ref{Session: call.ref.Session, ID: cmp.Or(call.ref.ID, call.run.ID)}, nil
}

func startGoal(ctx context.Context, call *goalCall, in wire.StartGoal) (wire.GoalAnswer, error) {
	// Even when it is closed: the run is judged by the user's goal, and not by an easier one.
	if call.run.SetBy == events.ByPerson {
		return wire.GoalAnswer{}, &goal.Refusal{Kind: goal.Forbidden, Text: "the user set this run's goal, " + call.run.ID + ", and only the user can replace it"}
	}
	if call.run.Closed() && !call.named {
		call.ref.ID = ""
	}
	g, err := call.ledger.Start(ctx, call.by, call.ref, goal.Spec{Objective: in.Objective, Criteria: goal.Required(in.Criteria...), RiskTier: in.RiskTier, AsOf: call.asOf})
	if err != nil {
		return wire.GoalAnswer{}, err
	}
	return answerWith(goal.Describe(g)), nil
}

func getGoal(ctx context.Context, call *goalCall, _ wire.GoalRef) (wire.GoalAnswer, error) {
	if call.run.ID == "" {
		return answerWith(map[string]string{"status": "no_goal"}), nil
	}
	if call.named && call.ref.ID != call.run.ID {
		return wire.GoalAnswer{}, &goal.Refusal{Kind: goal.StaleGoal, Text: "this run's goal is " + call.run.ID}
	}
	g, err := call.ledger.Get(ctx, call.run.ID)
	if err != nil {
		return wire.GoalAnswer{}, err
	}
	answer := call.describe(g)
	for _, e := range slices.Backward(g.Evidence) {
		answer.Evidence = append(answer.Evidence, events.Encode(goal.DescribeEvidence(g, &e)))
	}
	return answer, nil
}

func addEvidence(ctx context.Context, call *goalCall, in wire.AddEvidence) (wire.GoalAnswer, error) {
	ref, err := call.target()
	if err != nil {
		return wire.GoalAnswer{}, err
	}
	g, row, err := call.ledger.AddEvidence(ctx, call.by, ref, goal.Which(in.CriterionRef), in.Finding)
	if err != nil {
		return wire.GoalAnswer{}, err
	}
	return answerWith(goal.Receipt(g, row)), nil
}

func updateGoal(ctx context.Context, call *goalCall, in wire.UpdateGoal) (wire.GoalAnswer, error) {
	ref, err := call.target()
	if err != nil {
		return wire.GoalAnswer{}, err
	}
	u := GoalUpdate(in)
	u.Hold = true
	g, err := call.ledger.Update(ctx, call.by, ref, u)
	if err != nil {
		return wire.GoalAnswer{}, err
	}
	if call.held = u.Status == events.GoalComplete; call.held {
		call.completion = &swarm.Completion{Step: call.by.Step, Recap: u.Recap}
	}
	return call.describe(g), nil
}

func (call *goalCall) describe(g *events.Goal) wire.GoalAnswer {
	if call.held && !g.Closed() {
		return answerWith(goal.DescribeHeld(g))
	}
	return answerWith(goal.Describe(g))
}

// GoalUpdate is the change to the ledger that a call of the update tool asks for.
func GoalUpdate(in wire.UpdateGoal) goal.Update {
	u := goal.Update{Status: in.Status, Recap: in.Recap}
	for _, row := range in.Audit {
		u.Audit = append(u.Audit, goal.Judgement{Which: goal.Which(row.CriterionRef), Result: row.Result, EvidenceIDs: row.EvidenceIDs, Notes: row.Notes})
	}
	return u
}

func answerWith(value any) wire.GoalAnswer { return wire.GoalAnswer{Value: events.Encode(value)} }
