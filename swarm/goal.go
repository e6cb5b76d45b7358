package swarm

import "swarm/events"

// GoalState is the run's goal as the log tells it.
type GoalState struct {
	Status string `json:"status"`
}

func (s *State) applyGoal(*events.Event) error { return nil }

// goalBrief is what t's agent is told about the goal.
func (s *State) goalBrief(*Task) string { return "" }

// goalOpen says what keeps the goal from being complete, or is empty.
func (s *State) goalOpen() string { return "" }

// mustServeGoal reports whether t has to run for the goal's sake, though it could be reused.
func (s *State) mustServeGoal(*Task) bool { return false }
