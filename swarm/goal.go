package swarm

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"swarm/events"
)

// GoalState is the run's goal as the log tells it: its objective and status,
// its criteria with their coverage, its evidence and its audit.
type GoalState = events.Goal

// The goal tools.
const (
	StartGoalTool   = "start_research_goal"
	GetGoalTool     = "get_research_goal"
	AddEvidenceTool = "add_goal_evidence"
	UpdateGoalTool  = "update_research_goal_status"
)

// GoalTools lists the goal tools.
func GoalTools() []string {
	return []string{StartGoalTool, GetGoalTool, AddEvidenceTool, UpdateGoalTool}
}

// IsGoalTool reports whether name is one of GoalTools.
func IsGoalTool(name string) bool { return slices.Contains(GoalTools(), name) }

// PrefetchCite is the id by which evidence cites the market snapshot.
const PrefetchCite = "prefetch"

// pursuit is how this run has gone about its goal.
type pursuit struct {
	shown  map[string]string // by task: the goal that its conversation last saw
	before events.Effort     // what the run had used when it joined the goal
	halted bool              // the run had ended, and not crashed, before it was last resumed

	continuations int
	baseline      map[int64]progress // by conversation: how things stood when it was last sent back
	suppressed    bool

	held []Completion // oldest first
}

type progress struct{ covered, verified int }

func (s *State) progress() (p progress) {
	for _, c := range s.Goal.Criteria {
		if c.Covered {
			p.covered++
		}
	}
	for i := range s.Goal.Evidence {
		if s.Goal.Evidence[i].Verification == events.Verified {
			p.verified++
		}
	}
	return p
}

// applyGoal sees each event before the rest of the fold does.
func (s *State) applyGoal(e *events.Event) error {
	switch e.Type {
	case events.GoalSnapshot:
		return s.applySnapshot(e)
	case events.RunResumed:
		s.pursuit.halted = s.Status != Running
	}
	if s.Goal == nil {
		if e.Type == events.GoalEvidence || e.Type == events.GoalUpdated {
			return errors.New("it changes a goal that the run does not have")
		}
		return nil
	}
	p, t := &s.pursuit, s.byID[e.TaskID]
	if err := p.applyCompletion(t, e); err != nil {
		return err
	}
	switch {
	case e.Type == events.GoalEvidence:
		return s.applyEvidence(e)
	case e.Type == events.GoalUpdated:
		next := &GoalState{}
		err := events.Decode(e.Content().Detail, next)
		next.Evidence, next.Audit = s.Goal.Evidence, append(s.Goal.Audit, next.Audit...)
		s.setGoal(next)
		return err
	case t == nil:
	case e.Type == events.TaskStarted && e.Body != nil:
		p.shown[t.ID] = s.Goal.ID
	case e.Type == events.ToolResult && IsGoalTool(e.Data.Tool) && e.Data.Status == "ok":
		p.shown[t.ID] = cmp.Or(member(e, "goal_id"), p.shown[t.ID])
	case e.Type == events.AgentNote && e.Data.Reason == NoteGoal && e.Data.From == "":
		// The note counts, and not goal_continuation: a crash between them must not cost a round.
		p.shown[t.ID], p.baseline[t.conversation()], p.suppressed = s.Goal.ID, s.progress(), false
		p.continuations++
	case e.Type == events.GoalContinuationSuppressed:
		p.suppressed = true
	case e.Type == events.GoalReopened:
		s.reopenOwner(t, e)
	}
	return nil
}

// member finds an id in a goal tool's result. That may have been cut, so it is searched and not parsed.
func member(result *events.Event, name string) string {
	_, rest, _ := strings.Cut(result.Content().Text, `"`+name+`":"`)
	id, _, _ := strings.Cut(rest, `"`)
	return id
}

func (s *State) applySnapshot(e *events.Event) error {
	g := &GoalState{}
	if err := events.Decode(e.Content().Detail, g); err != nil {
		return err
	}
	if s.Goal == nil {
		s.pursuit.shown, s.pursuit.baseline = map[string]string{}, map[int64]progress{}
	}
	if s.Goal == nil || s.Goal.ID != g.ID {
		s.pursuit.before, s.pursuit.held = s.effort(), nil
		clear(s.pursuit.baseline)
	}
	s.setGoal(g)
	return nil
}

func (s *State) applyEvidence(e *events.Event) error {
	var row events.Evidence
	if err := events.Decode(e.Content().Detail, &row); err != nil {
		return err
	}
	if i := slices.IndexFunc(s.Goal.Evidence, func(old events.Evidence) bool { return old.ID == row.ID }); i >= 0 {
		s.Goal.Evidence[i] = row
	} else {
		s.Goal.Evidence = append(s.Goal.Evidence, row)
	}
	return nil
}

func (s *State) reopenOwner(owner *Task, e *events.Event) {
	s.pursuit.continuations, s.pursuit.suppressed = 0, false
	clear(s.pursuit.baseline)
	owner.set(Pending, e)
	for parent := owner.Parent; parent != nil; parent = parent.Parent {
		parent.Status = Running
	}
	for _, t := range s.byID {
		t.recount()
	}
}

// Session is the name under which the run's goal is kept.
func (s *State) Session() string { return cmp.Or(s.Plan.Session, s.RunID) }

// GoalShown is the id of the goal that the task was last shown, or empty.
func (s *State) GoalShown(task string) string { return s.pursuit.shown[task] }

// ResumedByChoice reports whether the run had ended, rather than crashed, before it was last resumed.
func (s *State) ResumedByChoice() bool { return s.pursuit.halted }

func (s *State) effort() events.Effort {
	return events.Effort{Tokens: s.Usage.Tokens(), Turns: s.Turns, Seconds: s.Active.Seconds()}
}

// GoalEffort is what the run has used since it joined its goal.
func (s *State) GoalEffort() events.Effort {
	now, before := s.effort(), s.pursuit.before
	return events.Effort{Tokens: now.Tokens - before.Tokens, Turns: now.Turns - before.Turns, Seconds: now.Seconds - before.Seconds}
}

// conversation tells t's current conversation from those that a clean retry discarded.
func (t *Task) conversation() int64 {
	if t.spoiled {
		return 0
	}
	return t.Record().Start()
}

func (s *State) stepPrefix(t *Task) string {
	return s.RunID + "/" + t.ID + "/" + strconv.FormatInt(t.conversation(), 10) + "/"
}

// StepKey names t's nth call. It is the same after a resume, and another after a clean retry.
func (s *State) StepKey(t *Task, call int) string { return s.stepPrefix(t) + strconv.Itoa(call) }

// VoidEvidence gives, by id, the reason why verified evidence of this run no
// longer holds. It needs KeepSteps.
func (s *State) VoidEvidence() map[string]string {
	void := map[string]string{}
	for i := range s.Goal.Evidence {
		e := &s.Goal.Evidence[i]
		author, holder := s.byID[e.Task], s.byID[e.FileOf]
		switch {
		case e.Run != s.RunID || e.Verification != events.Verified || author == nil:
		case !strings.HasPrefix(e.Step, s.stepPrefix(author)):
			void[e.ID] = "the attempt that added it was discarded"
		case holder != nil && holder.Files[e.ArtifactPath].Hash != e.Copy.Hash:
			void[e.ID] = e.ArtifactPath + " changed after it was cited"
		}
	}
	return void
}
