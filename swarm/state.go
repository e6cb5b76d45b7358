package swarm

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"swarm/events"
	"swarm/stale"
)

// State is a run as its log tells it. The zero State is ready for Apply.
type State struct {
	// KeepSteps keeps the conversations of completed tasks, at the cost of memory.
	KeepSteps bool
	// OnlyToolSteps narrows KeepSteps to the places in the log of what figures and evidence can cite; see Task.Record.
	OnlyToolSteps bool

	RunID  string
	Plan   *Plan
	Timing stale.Timing
	Status Status
	Reason string // code for why it paused or failed
	Error  string // the same in words

	Seq              int64
	Started, Updated time.Time
	Active           time.Duration // time with a live coordinator
	Usage            events.Usage
	PricedUSD        float64 // the cost of the calls that had a price
	Turns            int64
	Warnings         []string

	Roots    []*Task           // the file's tasks, in its order
	Prefetch *Task             // nil without symbols
	Snapshot []byte            // the prefetch's bars, as JSON
	Fetched  map[string]string // blob of each piece of shared data, by key
	Goal     *GoalState        // nil without a goal

	byID       map[string]*Task
	inputList  *InputList
	loops      []*loop
	pursuit    pursuit
	owner      *Task // see GoalOwner
	ownerFound bool
	excess     map[string]int64 // by model that has answered: the most by which its input was guessed too low
}

type loop struct {
	*Loop
	heads []*Task // the file's tasks
	round int
}

// Task finds a task by id, or is nil.
func (s *State) Task(id string) *Task { return s.byID[id] }

// Tasks yields every task in file order, each followed by its rounds and items.
func (s *State) Tasks() iter.Seq[*Task] {
	return func(yield func(*Task) bool) { walk(s.Roots, yield) }
}

func walk(tasks []*Task, yield func(*Task) bool) bool {
	for _, t := range tasks {
		if !yield(t) || !walk(t.Children, yield) {
			return false
		}
	}
	return true
}

// Finals lists the file's tasks that nothing depends on: the run's results.
func (s *State) Finals() []*Task {
	after := s.successors()
	return slices.DeleteFunc(slices.Clone(s.Roots), func(t *Task) bool { return len(after[t]) > 0 })
}

// SnapshotText is the market snapshot as agents are shown it, or empty.
func (s *State) SnapshotText() string {
	if s.Prefetch == nil {
		return ""
	}
	return s.Prefetch.Result
}

// TasksDone counts the file's own tasks that completed or were skipped.
func (s *State) TasksDone() int {
	done := 0
	for _, t := range s.Roots {
		if t.Status == Completed || t.Status == Skipped {
			done++
		}
	}
	return done
}

// NewState is the state of a run of plan before anything has happened.
func NewState(plan *Plan) *State {
	s := &State{}
	s.build(plan)
	return s
}

// Cite is the id by which any task of the run can name t's nth tool call.
func Cite(task string, call int) string { return fmt.Sprintf("%s#%d", task, call) }
