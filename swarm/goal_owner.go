package swarm

import (
	"slices"

	"swarm/events"
)

// GoalOwner is the task of the file that is sent back while the goal is open:
// goal.owner, or the last that can work on it, a final one if there is any. It may be nil.
func (s *State) GoalOwner() *Task {
	if !s.ownerFound {
		s.owner, s.ownerFound = s.findGoalOwner(), true
	}
	return s.owner
}

func (s *State) findGoalOwner() *Task {
	if g := s.Plan.File.Goal; g != nil && g.Owner != "" {
		return s.byID[g.Owner]
	}
	for _, t := range slices.Backward(slices.Concat(s.Roots, s.Finals())) {
		if slices.Contains(t.Agent.Tools, UpdateGoalTool) {
			return t
		}
	}
	return nil
}

// ownsGoal picks, of an owner's items, the last, and of its rounds, any that may be the last.
func (s *State) ownsGoal(t *Task) bool {
	owner := s.GoalOwner()
	return owner != nil && t.Def == owner.Def &&
		(!t.IsItem() || t.Index == len(t.Parent.Children)) &&
		(t.Round == 0 || t.Round == t.loop.MaxRounds || t.loop.Until != "")
}

func (s *State) maxContinuations() int {
	g := s.Plan.File.Goal
	if g == nil {
		g = &Goal{}
		g.SetDefaults()
	}
	return g.MaxContinuations
}

// Reasons for goal_continuation_suppressed.
const (
	ReasonNoProgress = "no_progress"
	ReasonLimit      = "limit"
)

// ContinueGoal judges t's wish to end. It returns the note that sends it back, or "" to let it go.
func (s *Scheduler) ContinueGoal(t *Task) string {
	if !s.ownsGoal(t) || !s.goalNeedsWork() {
		return ""
	}
	p, now := &s.pursuit, s.progress()
	e := events.Event{Type: events.GoalContinuationSuppressed, TaskID: t.ID, Attempt: t.Attempts, Data: GoalData(s.Goal)}
	e.Data.Round = p.continuations
	switch then, sentBack := p.baseline[t.conversation()]; {
	case sentBack && now.covered <= then.covered && now.verified <= then.verified:
		e.Data.Reason = ReasonNoProgress
	case p.continuations >= s.maxContinuations():
		e.Data.Reason = ReasonLimit
	default:
		e.Type, e.Data.Round = events.GoalContinuation, p.continuations+1
		s.Emit(e)
		return s.continuationNote(e.Data.Round)
	}
	if !p.suppressed {
		s.Emit(e)
	}
	return ""
}

// GoalData is the public part of an event about g.
func GoalData(g *GoalState) events.Data {
	covered, required := g.Coverage()
	return events.Data{GoalID: g.ID, Status: g.Status, Current: int64(covered), Total: int64(required)}
}

// lastOwner is the latest of the owner's rounds and items that completed, if it can be sent back.
func (s *State) lastOwner() *Task {
	if owner := s.GoalOwner(); owner != nil && s.maxContinuations() > 0 {
		for _, t := range slices.Backward(owner.Leaves()) {
			if t.Status == Completed && s.ownsGoal(t) {
				return t
			}
		}
	}
	return nil
}

// ReopenOwner has the owner go on in its conversation, if the goal is all that
// the run still lacks. It returns the task that it reopened, or nil.
func (s *Scheduler) ReopenOwner() *Task {
	if _, reason, _ := s.Outcome(); reason != ReasonGoal || !s.Goal.Workable() || s.Goal.Exhausted() {
		return nil
	}
	t := s.lastOwner()
	if t != nil {
		s.change(t, events.GoalReopened, GoalData(s.Goal), nil)
	}
	return t
}

// CapByGoal sets the Ceiling to the goal's budget, less what other runs have spent of it.
func (s *Scheduler) CapByGoal(g *GoalState) {
	used, own, before := g.Used(), g.Spent[s.RunID], s.pursuit.before
	s.Ceiling = Ceiling{}
	if g.Budget.Tokens > 0 {
		s.Ceiling.Tokens = new(before.Tokens + g.Budget.Tokens - (used.Tokens - own.Tokens))
	}
	if g.Budget.Turns > 0 {
		s.Ceiling.Turns = new(before.Turns + g.Budget.Turns - (used.Turns - own.Turns))
	}
	if g.Budget.Seconds > 0 {
		s.Ceiling.Time = new(Seconds(before.Seconds + g.Budget.Seconds - (used.Seconds - own.Seconds)))
	}
}

// mustServeGoal reports whether t has to run for the goal's sake, though it
// could be reused: it owns an open goal, or what it did for its goal cannot be
// taken over with it.
func (s *Scheduler) mustServeGoal(t *Task) bool {
	if s.ownsGoal(t) && s.goalNeedsWork() {
		return true
	}
	return !s.sharesDonorsAim() && slices.ContainsFunc(s.donorOf(t).Steps, func(e events.Event) bool {
		return e.Type == events.ToolResult && e.Data.Status == "ok" && IsGoalTool(e.Data.Tool) && e.Data.Tool != GetGoalTool
	})
}

// sharesDonorsAim reports whether evidence for the donor's goal is evidence for this run's.
func (s *Scheduler) sharesDonorsAim() bool {
	if s.Goal == nil || s.Donor == nil || s.Donor.Goal == nil {
		return false
	}
	return s.Goal.Objective == s.Donor.Goal.Objective &&
		slices.EqualFunc(s.Goal.Criteria, s.Donor.Goal.Criteria, func(a, b events.Criterion) bool { return a.Text == b.Text })
}

// ReusedEvidence lists the evidence that comes with the tasks reused since the last Drain, as rows of the run's own goal.
func (s *Scheduler) ReusedEvidence() []events.Evidence {
	if !s.sharesDonorsAim() || s.Goal.ID == s.Donor.Goal.ID {
		return nil
	}
	added := map[string]bool{}
	for i := range s.out.Events {
		if e := &s.out.Events[i]; e.Type == events.ToolResult && e.Data.Tool == AddEvidenceTool && e.Data.From != "" {
			added[member(e, "evidence_id")] = true
		}
	}
	var rows []events.Evidence
	for _, row := range s.Donor.Goal.Evidence {
		if !added[row.ID] {
			continue
		}
		if i := slices.IndexFunc(s.Donor.Goal.Criteria, func(c events.Criterion) bool { return c.ID == row.CriterionID }); i >= 0 {
			row.CriterionID = s.Goal.Criteria[i].ID
		}
		rows = append(rows, row)
	}
	return rows
}
