package swarm

import (
	"cmp"
	"container/heap"
	"fmt"
	"strings"
	"time"

	"swarm/events"
	"swarm/stale"
)

// Scheduler turns inputs into events and orders. It changes its State only by
// applying the events that it emits, so a replay of them gives the same State.
// Call At, then any inputs, then Advance, then carry out what Drain returns.
type Scheduler struct {
	*State
	// Donor is the run that tasks are taken over from, loaded with KeepSteps.
	Donor *State
	// Attended keeps the run open while it only waits for approval.
	Attended bool
	// Ceiling is a cap from outside the run, such as what is left of a goal's budget.
	Ceiling Ceiling

	now      time.Time
	out      Output
	unsure   []*Task // whose turn may have come
	ready    readyQueue
	slots    map[string]*slot
	detector *stale.Detector
	ledger   spending
	halt     halt

	donorItems map[string]*Task // by batch and value
}

// halt is why nothing more is started.
type halt struct {
	status       Status
	reason, text string
}

// Attempt names one try at a task.
type Attempt struct {
	Task   string `json:"task"`
	Number int    `json:"attempt"`
}

// Output is what to do, in order: store the events, then the rest.
type Output struct {
	Events  []events.Event
	Offers  []Attempt // to put on the queue
	Ended   []Attempt // whose workers must stop, if they have not
	Permits []Permit
}

// NewScheduler takes charge of a state: an empty one to Start, or a loaded one to Resume.
func NewScheduler(state *State) *Scheduler {
	return &Scheduler{State: state, slots: map[string]*slot{}}
}

// At sets the time for the inputs that follow.
func (s *Scheduler) At(now time.Time) *Scheduler {
	s.now = now
	return s
}

// Start begins a new run.
func (s *Scheduler) Start(runID string, plan *Plan) {
	s.RunID, s.Started, s.Updated = runID, s.now, s.now
	s.build(plan)
	s.Emit(events.Event{
		Type: events.RunStarted, Data: events.Data{Name: plan.File.Name, Total: int64(len(s.Roots)), Rules: events.TracingRules},
		Body: &events.Body{Detail: events.Encode(plan)},
	})
	for _, warning := range plan.Warnings {
		s.Warn(warning)
	}
	s.open()
}

// Resume continues a loaded run. The caps that budget sets replace the old ones.
func (s *Scheduler) Resume(budget Budget) {
	s.Emit(events.Event{
		Type: events.RunResumed, Data: events.Data{Rules: events.TracingRules},
		Body: &events.Body{Detail: events.Encode(s.Plan.File.Budget.With(budget))},
	})
	for t := range s.Tasks() {
		s.writeOff(t)
	}
	s.open()
}

func (s *Scheduler) open() {
	s.detector = stale.NewDetector(s.Timing)
	if s.Prefetch != nil {
		s.unsure = append(s.unsure, s.Prefetch)
	}
	s.doubtAll()
}

func (s *Scheduler) doubtAll() {
	for t := range s.Tasks() {
		s.unsure = append(s.unsure, t)
	}
}

// Emit stamps e, applies it and queues it for the log.
func (s *Scheduler) Emit(e events.Event) {
	e.V, e.Seq, e.RunID = events.Version, s.Seq+1, s.RunID
	e.Timestamp = s.now.UTC().Truncate(time.Microsecond)
	t := s.byID[e.TaskID]
	if t != nil {
		e.AgentID = t.Agent.ID
	}
	if err := s.Apply(&e); err != nil {
		panic(fmt.Sprintf("the scheduler made a %s event that it cannot apply: %v", e.Type, err))
	}
	s.out.Events = append(s.out.Events, e)
}

// Warn tells the user something that does not stop the run.
func (s *Scheduler) Warn(text string) {
	s.Emit(events.Event{Type: events.RunWarning, Body: &events.Body{Text: text}})
}

// change emits a change of t's state, and has everything that it may affect looked at.
func (s *Scheduler) change(t *Task, kind events.Type, data events.Data, body *events.Body) {
	s.Emit(events.Event{Type: kind, TaskID: t.ID, Attempt: t.Attempts, Data: data, Body: body})
	switch {
	case !t.Status.Ended():
		s.unsure = append(s.unsure, t)
	case t == s.Prefetch:
		s.doubtAll()
	case t.Parent != nil:
		s.unsure = append(s.unsure, t.Parent)
	}
	if t.Status.Ended() {
		s.unsure = append(s.unsure, t.dependants...)
	}
}

// because is change for the events that carry only a cause.
func (s *Scheduler) because(t *Task, kind events.Type, reason, format string, args ...any) {
	s.change(t, kind, events.Data{Reason: reason}, &events.Body{Error: fmt.Sprintf(format, args...)})
}

// Advance settles whatever the inputs have made possible, and fills the free slots.
func (s *Scheduler) Advance() {
	if s.Status != Running {
		return
	}
	for {
		for i := 0; i < len(s.unsure); i++ {
			s.settle(s.unsure[i])
		}
		s.unsure = s.unsure[:0]
		if s.halt.status != "" || s.ready.Len() == 0 || len(s.slots) >= s.Plan.File.Concurrency {
			break
		}
		t := heap.Pop(&s.ready).(*Task)
		if !s.batchIsLost(t) {
			s.offer(t)
		}
	}
	s.grant()
}

// Undrained returns the events that the next Drain will.
func (s *Scheduler) Undrained() []events.Event { return s.out.Events }

// Drain returns and forgets the output so far.
func (s *Scheduler) Drain() Output {
	out := s.out
	s.out = Output{}
	return out
}

// Idle reports, after Advance, that nothing more will happen: it is time to Finish.
func (s *Scheduler) Idle() bool {
	if s.Status != Running || len(s.slots) > 0 {
		return false
	}
	return s.halt.status != "" || !s.Attended || len(s.waiting()) == 0
}

func (s *Scheduler) waiting() []string {
	var ids []string
	for t := range s.Tasks() {
		if t.Status == Waiting {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// Outcome is how the run ends if it finishes now.
func (s *Scheduler) Outcome() (status Status, reason, text string) {
	var failed []string
	unfinished := 0
	for _, t := range s.Roots {
		switch {
		case t.Status == Failed && t.Reason == ReasonRejected:
			failed = append(failed, t.ID+" (rejected)")
		case t.Status == Failed:
			failed = append(failed, t.ID)
		case !t.Status.Ended():
			unfinished++
		}
	}
	switch waiting := s.waiting(); {
	case s.halt.status != "" && unfinished > 0:
		return s.halt.status, s.halt.reason, s.halt.text
	case len(waiting) > 0:
		return Paused, ReasonApproval, "waiting for approval: " + few(waiting)
	case s.Prefetch != nil && s.Prefetch.Status == Failed:
		return Failed, s.Prefetch.Reason, s.Prefetch.Error
	case s.TasksDone() < len(s.Roots):
		return Failed, "", "tasks that failed: " + few(failed)
	case s.goalOpen() != "":
		return Paused, ReasonGoal, s.goalOpen()
	}
	return Completed, "", ""
}

func few(ids []string) string {
	const most = 10
	if len(ids) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:most], ", "), len(ids)-most)
	}
	return strings.Join(ids, ", ")
}

// Finish ends the run.
func (s *Scheduler) Finish() {
	status, reason, text := s.Outcome()
	e := events.Event{Type: events.RunCompleted, Data: events.Data{
		Status: string(status), Reason: reason, Usage: new(s.Usage), Current: int64(s.TasksDone()), Total: int64(len(s.Roots)), ElapsedS: events.Seconds(s.Active),
	}}
	if text != "" {
		e.Body = &events.Body{Error: text}
	}
	s.Emit(e)
}

// Cancel stops every attempt and cancels every unfinished task.
func (s *Scheduler) Cancel() {
	s.halt = halt{status: Cancelled}
	for _, slot := range s.sortedSlots() {
		s.release(slot)
	}
	cancel := func(t *Task) bool {
		s.writeOff(t)
		if !t.Status.Ended() && t.Status != Cancelled {
			s.Emit(events.Event{Type: events.TaskCancelled, TaskID: t.ID, Attempt: t.Attempts})
		}
		return true
	}
	if s.Prefetch != nil {
		cancel(s.Prefetch)
	}
	walk(s.Roots, cancel)
}

// Pause starts nothing more. Attempts under way stop at their next model call.
func (s *Scheduler) Pause(reason, text string) { s.stop(halt{Paused, reason, text}) }

func (s *Scheduler) stop(why halt) {
	s.halt = cmp.Or(s.halt, why)
	for _, slot := range s.sortedSlots() {
		if !slot.claimed {
			s.release(slot)
		}
	}
}

// Decide approves or rejects a waiting task. A looped task's id means its waiting round.
func (s *Scheduler) Decide(id string, approve bool, note string) error {
	t := s.byID[id]
	if t != nil && t.IsLooped() {
		t = t.Children[len(t.Children)-1]
	}
	if t == nil || t.Status != Waiting {
		hint := "no task is"
		if waiting := s.waiting(); len(waiting) > 0 {
			hint = "these are: " + few(waiting)
		}
		return fmt.Errorf("task %q is not waiting for approval; %s", id, hint)
	}
	if approve {
		s.change(t, events.TaskApproved, events.Data{}, &events.Body{Text: note})
	} else {
		s.because(t, events.TaskFailed, ReasonRejected, "%s", strings.TrimSuffix("rejected by the user: "+note, ": "))
	}
	return nil
}

// readyQueue gives the task with the longest remaining path first.
type readyQueue []*Task

func (q readyQueue) Len() int      { return len(q) }
func (q readyQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *readyQueue) Push(t any)   { *q = append(*q, t.(*Task)) }

func (q readyQueue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[j].rank, q[i].rank), cmp.Compare(q[i].order, q[j].order)) < 0
}

func (q *readyQueue) Pop() any {
	t := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return t
}
