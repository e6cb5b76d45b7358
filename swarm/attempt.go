package swarm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"swarm/events"
)

const (
	// reofferAfter is how long an unclaimed job waits before it is queued
	// again, in case the queue lost it. Only one claim can succeed.
	reofferAfter = 2 * time.Second
	// maxStales ends a task that kills or freezes every worker it reaches.
	maxStales = 10
	// maxUnfits ends a task that goes round a fleet whose workers each forget a refusal before it is back.
	maxUnfits = 100
)

// slot is a task that is on the queue or with a worker.
type slot struct {
	Attempt
	task      *Task
	claimed   bool
	offered   time.Time
	declined  string
	explained bool  // the log has why a worker declined it
	call      *call // the model call that it waits for or is making
}

// End is how an attempt ended: with a result, or for a Reason.
type End struct {
	Reason string      `json:"reason,omitzero"`
	Body   events.Body `json:"body,omitzero"` // Text, Files and Detail of a result, or Error
}

func (s *Scheduler) offer(t *Task) {
	slot := &slot{Attempt: Attempt{t.ID, t.Attempts + 1}, task: t, offered: s.now}
	s.slots[t.ID] = slot
	s.out.Offers = append(s.out.Offers, slot.Attempt)
}

func (s *Scheduler) release(slot *slot) {
	s.ledger.forget(slot)
	s.detector.Forget(slot.Task)
	delete(s.slots, slot.Task)
	slot.task.queued = false
	if slot.claimed {
		s.out.Ended = append(s.out.Ended, slot.Attempt)
	}
}

func (s *Scheduler) sortedSlots() []*slot {
	return slices.SortedFunc(maps.Values(s.slots), func(a, b *slot) int { return cmp.Compare(a.task.order, b.task.order) })
}

// slotOf is nil unless a is the task's current attempt, claimed or not as asked.
func (s *Scheduler) slotOf(a Attempt, claimed bool) *slot {
	if slot := s.slots[a.Task]; slot != nil && slot.Attempt == a && slot.claimed == claimed {
		return slot
	}
	return nil
}

// Offered reports whether a can be claimed.
func (s *Scheduler) Offered(a Attempt) bool { return s.slotOf(a, false) != nil }

// Claim gives an offered attempt to the first worker that asks, and is nil for
// the rest. context is the size of that worker's model, in tokens.
func (s *Scheduler) Claim(a Attempt, worker string, context int) *Task {
	slot := s.slotOf(a, false)
	if slot == nil {
		return nil
	}
	t := slot.task
	slot.claimed = true
	s.detector.Seen(t.ID, s.now)
	e := events.Event{Type: events.TaskStarted, TaskID: t.ID, Attempt: a.Number, Data: events.Data{Worker: worker, Model: t.Agent.Model}}
	if t == s.Prefetch {
		e.Type = events.PrefetchStarted
	} else if len(t.Steps) == 0 || t.spoiled {
		e.Body = s.prompt(t, context)
	}
	s.Emit(e)
	return t
}

// Decline notes why a worker could not take an attempt, in case none can.
func (s *Scheduler) Decline(a Attempt, why string) {
	if slot := s.slotOf(a, false); slot != nil {
		slot.declined = why
	}
}

// Report logs what an attempt did and, with end, how it ended. It returns
// false, and logs nothing, for an attempt that has been replaced.
func (s *Scheduler) Report(a Attempt, reported []events.Event, end *End) bool {
	slot := s.slotOf(a, true)
	if slot == nil {
		return false
	}
	s.detector.Seen(a.Task, s.now)
	for _, e := range reported {
		if e.Type == events.RunWarning {
			s.Warn(e.Content().Text)
			continue
		}
		e.TaskID, e.Attempt = a.Task, a.Number
		if e.Type == events.ModelTurn || e.Type == events.ModelFault {
			e.Data.Excess = s.ledger.settle(slot, e.Data.Usage)
		}
		s.Emit(e)
		if e.Type == events.ModelFault && e.Data.Reason == FaultAdapted {
			s.warnOnce(e.Content().Error)
		}
	}
	if end != nil {
		s.end(slot, end)
	}
	return true
}

func (s *Scheduler) warnOnce(text string) {
	if !slices.Contains(s.Warnings, text) {
		s.Warn(text)
	}
}

func (s *Scheduler) end(slot *slot, end *End) {
	t := slot.task
	s.release(slot)
	data := events.Data{Reason: end.Reason, Clean: startsClean(end.Reason)}
	body := &events.Body{Error: end.Body.Error}
	kind := events.TaskFailed
	switch end.Reason {
	case "":
		kind, body = events.TaskCompleted, &events.Body{Text: end.Body.Text, Files: end.Body.Files, Detail: end.Body.Detail}
		if t == s.Prefetch {
			kind = events.PrefetchCompleted
		}
	case ReasonBudget:
		kind = events.TaskPaused
		s.Pause(ReasonBudget, s.spent())
	case ReasonDiskFull:
		kind = events.TaskPaused
		s.stop(halt{Failed, end.Reason, fmt.Sprintf("the disk of worker %s is full (%s); make room, then resume", t.Worker, body.Error)})
	case ReasonDrained, ReasonInterrupted:
		kind = events.TaskRetry
	case ReasonUnfit:
		if t.unfits < maxUnfits {
			kind = events.TaskRetry
			s.warnOnce(body.Error)
		}
	case ReasonStale:
		if t.stales < maxStales {
			kind = events.TaskRetry
		}
	case ReasonBadResult, ReasonTimeout, ReasonTransport:
		if t.failures < t.Agent.MaxRetries {
			kind = events.TaskRetry
		} else if t.failures > 0 {
			body.Error += fmt.Sprintf(" (after %d attempts)", t.failures+1)
		}
	}
	s.change(t, kind, data, body)
}

// Excuse gives every attempt a fresh threshold, for when the coordinator could hear nobody.
func (s *Scheduler) Excuse() { s.detector.Excuse(s.now) }

// TickEvery is how often Tick must be called.
func (s *Scheduler) TickEvery() time.Duration {
	return min(s.Timing.Interval/10, 100*time.Millisecond)
}

// Tick does what only the passing of time can cause.
func (s *Scheduler) Tick() {
	if s.Status != Running {
		return
	}
	for _, v := range s.detector.Sweep(s.now) {
		slot, silent := s.slots[v.Name], v.Silent.Round(time.Millisecond)
		s.Emit(events.Event{Type: events.TaskStale, TaskID: v.Name, Attempt: slot.Number, Data: events.Data{Worker: slot.task.Worker, ElapsedS: events.Seconds(silent)}})
		s.writeOff(slot.task)
		s.end(slot, &End{Reason: ReasonStale, Body: events.Body{Error: fmt.Sprintf("worker %s was silent for %s", slot.task.Worker, silent)}})
	}
	s.reoffer()
	if quiet := s.now.Sub(s.Updated); quiet >= s.Timing.Interval*17/20 || quiet < 0 {
		s.Emit(events.Event{Type: events.RunHeartbeat, Data: events.Data{ElapsedS: events.Seconds(s.Active)}})
	}
	if s.outOfTime() && s.halt.status != Cancelled {
		for _, slot := range s.sortedSlots() {
			if slot.claimed {
				s.writeOff(slot.task)
				s.end(slot, &End{Reason: ReasonBudget})
			}
		}
		s.Pause(ReasonBudget, s.spent())
	}
}

func (s *Scheduler) reoffer() {
	var late []*slot
	served := map[string]bool{}
	for _, slot := range s.slots {
		if slot.claimed {
			served[slot.task.Agent.Pool] = true
		} else if s.now.Sub(slot.offered) >= reofferAfter {
			late = append(late, slot)
		}
	}
	slices.SortFunc(late, func(a, b *slot) int { return cmp.Compare(a.task.order, b.task.order) })
	for _, slot := range late {
		t := slot.task
		slot.offered = s.now
		s.out.Offers = append(s.out.Offers, slot.Attempt)
		// It is said once, and once more if a worker that came later gives a cause.
		if slot.explained || slot.declined == "" && (t.Reason == ReasonUnserved || served[t.Agent.Pool]) {
			continue
		}
		slot.explained = slot.declined != ""
		s.because(t, events.TaskUnserved, ReasonUnserved, "no worker has taken it: %s",
			cmp.Or(slot.declined, fmt.Sprintf("none of pool %q is connected and free", cmp.Or(t.Agent.Pool, DefaultPool))))
	}
}

// DefaultPool serves agents that name no pool, commands and the prefetch.
const DefaultPool = "default"
