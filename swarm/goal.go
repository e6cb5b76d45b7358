package swarm

import (
	"errors"
	"slices"

	"swarm/events"
)

// GoalState is the run's goal as the log tells it: its objective and status,
// its criteria with their coverage, its evidence and its audit.
type GoalState = events.Goal

func (s *State) applyGoal(e *events.Event) error {
	detail := e.Content().Detail
	if s.Goal == nil && (e.Type == events.GoalEvidence || e.Type == events.GoalUpdated) {
		return errors.New("it changes a goal that the run does not have")
	}
	switch e.Type {
	case events.GoalSnapshot:
		s.Goal = &GoalState{}
		return events.Decode(detail, s.Goal)
	case events.GoalEvidence:
		var row events.Evidence
		if err := events.Decode(detail, &row); err != nil {
			return err
		}
		if i := slices.IndexFunc(s.Goal.Evidence, func(old events.Evidence) bool { return old.ID == row.ID }); i >= 0 {
			s.Goal.Evidence[i] = row
		} else {
			s.Goal.Evidence = append(s.Goal.Evidence, row)
		}
	case events.GoalUpdated:
		next := &GoalState{}
		if err := events.Decode(detail, next); err != nil {
			return err
		}
		next.Evidence, next.Audit = s.Goal.Evidence, append(s.Goal.Audit, next.Audit...)
		s.Goal = next
	}
	return nil
}

// goalBrief is what t's agent is told about the goal.
func (s *State) goalBrief(*Task) string { return "" }

// goalOpen says what keeps the goal from being complete, or is empty.
func (s *State) goalOpen() string { return "" }

// mustServeGoal reports whether t has to run for the goal's sake, though it could be reused.
func (s *State) mustServeGoal(*Task) bool { return false }
