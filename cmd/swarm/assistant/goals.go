package assistant

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"swarm/cmd/swarm/presets"
	"swarm/events"
	"swarm/goal"
	"swarm/runtime"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/tool"
)

type inSession struct {
	Session string `json:"session" jsonschema:"The name that the goal is kept under. follow_run gives a run's."`
}

func (s *server) addGoalTools() {
	add(s, swarm.StartGoalTool, "Start a research goal for a session; runs started in that session then work on it. A goal that the user set cannot be replaced.", false, s.startGoal)
	add(s, swarm.GetGoalTool, "Show a session's goal: its criteria, what each lacks, and its evidence, newest first.", true, s.getGoal)
	add(s, swarm.AddEvidenceTool, "Note a finding. It is kept as unverified and covers nothing: only what a run recorded, or the user cites, is verified.", false, s.addEvidence)
	add(s, swarm.UpdateGoalTool, "Audit criteria and set the goal's status. Completing needs verified, fresh evidence for each required criterion.", false, s.updateGoal)
}

// withGoal gives work the session's latest goal, or nil.
func (s *server) withGoal(ctx context.Context, session string, work func(*goal.Ledger, *events.Goal) (any, error)) (any, error) {
	if err := goal.CheckSession(session); err != nil {
		return nil, err
	}
	ledger, err := s.store.OpenLedger()
	if err != nil {
		return nil, err
	}
	defer ledger.Close()
	g, err := ledger.Latest(ctx, session)
	if err != nil {
		return nil, err
	}
	value, err := work(ledger, g)
	if refusal, ok := errors.AsType[*goal.Refusal](err); ok {
		err = &tool.Error{Type: refusal.Kind, Err: err}
	}
	return value, err
}

// change is withGoal for a change. It must name its goal, since the user may have set another since the last call.
func (s *server) change(ctx context.Context, session string, named wire.GoalRef, work func(*goal.Ledger, goal.Ref) (any, error)) (any, error) {
	id := cmp.Or(named.Expected, named.GoalID)
	if id == "" || cmp.Or(named.GoalID, id) != id {
		return nil, tool.Errorf(goal.StaleGoal, "give the goal_id that %s shows", swarm.GetGoalTool)
	}
	return s.withGoal(ctx, session, func(ledger *goal.Ledger, _ *events.Goal) (any, error) {
		return work(ledger, goal.Ref{Session: session, ID: id})
	})
}

func (s *server) startGoal(ctx context.Context, in struct {
	inSession
	wire.StartGoal
},
) (any, error) {
	return s.withGoal(ctx, in.Session, func(ledger *goal.Ledger, _ *events.Goal) (any, error) {
		g, err := ledger.Start(ctx, goal.Model(), goal.Ref{Session: in.Session, ID: cmp.Or(in.Expected, in.GoalID)},
			goal.Spec{Objective: in.Objective, Criteria: goal.Required(in.Criteria...), RiskTier: in.RiskTier})
		if err != nil {
			return nil, err
		}
		return goal.Describe(g), nil
	})
}

func (s *server) getGoal(ctx context.Context, in struct {
	inSession
	tool.Offset
},
) (any, error) {
	return s.withGoal(ctx, in.Session, func(_ *goal.Ledger, g *events.Goal) (any, error) {
		if g == nil {
			return tool.Fields{"status": "no_goal"}, nil
		}
		var evidence []goal.EvidenceView
		for _, e := range slices.Backward(g.Evidence) {
			evidence = append(evidence, goal.DescribeEvidence(g, &e))
		}
		return tool.PageList(tool.Fields{"goal": goal.Describe(g)}, "evidence", evidence, in.Offset.Offset, tool.Limit)
	})
}

func (s *server) addEvidence(ctx context.Context, in struct {
	inSession
	wire.AddEvidence
},
) (any, error) {
	return s.change(ctx, in.Session, in.GoalRef, func(ledger *goal.Ledger, ref goal.Ref) (any, error) {
		g, row, err := ledger.AddEvidence(ctx, goal.Model(), ref, goal.Which(in.CriterionRef), in.Finding)
		if err != nil {
			return nil, err
		}
		return goal.Receipt(g, row), nil
	})
}

func (s *server) updateGoal(ctx context.Context, in struct {
	inSession
	wire.UpdateGoal
},
) (any, error) {
	return s.change(ctx, in.Session, in.GoalRef, func(ledger *goal.Ledger, ref goal.Ref) (any, error) {
		g, err := ledger.Update(ctx, goal.Model(), ref, runtime.GoalUpdate(in.UpdateGoal))
		if err != nil {
			return nil, err
		}
		return goal.Describe(g), nil
	})
}

// keepsUsersGoal refuses a run whose own goal would take the place of one that the user set.
func (s *server) keepsUsersGoal(ctx context.Context, session string, p presets.Preset, vars map[string]string) error {
	if session == "" || !goal.Exists(s.store.Ledger()) {
		return nil
	}
	_, err := s.withGoal(ctx, session, func(_ *goal.Ledger, g *events.Goal) (any, error) {
		if g == nil || g.Closed() || g.SetBy != events.ByPerson {
			return nil, nil
		}
		req := runtime.Request{File: p.Name, Content: p.Content, Skills: presets.Skills(), Vars: vars, NoVarFiles: true}
		plan, err := runtime.Check(ctx, req, runtime.Options{Store: s.store})
		if err == nil && plan.File.Goal != nil && plan.File.Goal.Objective != g.Objective {
			err = tool.Errorf(goal.Forbidden, "this preset has a goal of its own, which would replace the one that the user set for session %s; use another session", session)
		}
		return nil, err
	})
	return err
}
