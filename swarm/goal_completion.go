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

// applyCompletion drops a completion with its conversation, and when someone decides on another status.
func (p *pursuit) applyCompletion(t *Task, e *events.Event) error {
	switch {
	case e.Type == events.GoalCompletionHeld && t != nil:
		p.held = append(p.held, Completion{task: t})
		return events.Decode(e.Content().Detail, &p.held[len(p.held)-1])
	case e.Data.Clean:
		p.held = slices.DeleteFunc(p.held, func(c Completion) bool { return c.task == t })
	case e.Type == events.GoalUpdated && e.Data.Reason == events.ByModel && e.Data.Status != events.GoalActive:
		p.held = nil
	}
	return nil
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
