package swarm

import (
	"slices"

	"swarm/events"
)

// A closed goal stays closed, and any attempt can yet fail. So the run holds a
// model's completion, and hands it to the ledger only when every task is done.

// Completion is a model's call to complete the goal, which the ledger found in order.
type Completion struct {
	Step  string `json:"step"`
	Recap string `json:"recap,omitzero"`

	task *Task
}

// HoldCompletion logs t's completion of the run's goal.
func (s *Scheduler) HoldCompletion(t *Task, c Completion) {
	s.Emit(events.Event{
		Type: events.GoalCompletionHeld, TaskID: t.ID, Attempt: t.Attempts, Data: GoalData(s.Goal), Body: &events.Body{Detail: events.Encode(c)},
	})
}

// applyCompletion drops a completion with its conversation.
func (p *pursuit) applyCompletion(t *Task, e *events.Event) error {
	switch {
	case e.Type == events.GoalCompletionHeld && t != nil:
		p.held = append(p.held, Completion{task: t})
		return events.Decode(e.Content().Detail, &p.held[len(p.held)-1])
	case e.Data.Clean:
		p.held = slices.DeleteFunc(p.held, func(c Completion) bool { return c.task == t })
	}
	return nil
}

// setGoal takes the goal's next state, and drops the completions if a model has since asked for another
// status. Only its step shows that one asked for active, which a goal with a held completion already is.
func (s *State) setGoal(next *GoalState) {
	if was := s.Goal; was != nil && next.StatusBy == events.ByModel &&
		(next.StatusStep != "" && next.StatusStep != was.StatusStep || next.Status != was.Status && next.Status != events.GoalActive) {
		s.pursuit.held = nil
	}
	s.Goal = next
}

// HeldCompletion is the latest completion that still stands, or nil.
func (s *State) HeldCompletion() *Completion {
	for _, c := range slices.Backward(s.pursuit.held) {
		if c.task.Status != Failed && !s.Goal.Closed() && len(s.Goal.Open()) == 0 {
			return &c
		}
	}
	return nil
}

// goalNeedsWork reports whether the goal wants more of a model than that the run completes.
func (s *State) goalNeedsWork() bool {
	return s.Goal != nil && s.Goal.Workable() && s.HeldCompletion() == nil && !s.Goal.SettledByPerson()
}
