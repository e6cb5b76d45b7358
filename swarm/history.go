package swarm

import (
	"time"

	"swarm/events"
)

// Span is one attempt of a task, as a timeline shows it.
type Span struct {
	Attempt int       `json:"attempt"`
	Worker  string    `json:"worker"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome string    `json:"outcome"` // running, completed, failed, cancelled, or one of those below
	Reason  string    `json:"reason,omitzero"`
	Error   string    `json:"error,omitzero"`
	SilentS float64   `json:"silent_s,omitzero"` // how long before a stale verdict it was last heard
}

// Outcomes of an attempt that are not states of a task.
const (
	OutcomeRetried     = "retried"
	OutcomeStale       = "stale"
	OutcomePaused      = "paused"
	OutcomeInterrupted = "interrupted" // its coordinator died
)

// chronicle keeps t.History. It must see e before t does.
func (t *Task) chronicle(e *events.Event) {
	if e.Type == events.TaskStarted || e.Type == events.PrefetchStarted {
		t.interrupt()
		t.History = append(t.History, Span{Attempt: e.Attempt, Worker: e.Data.Worker, Started: e.Timestamp, Outcome: string(Running)})
		return
	}
	span := t.openSpan()
	if span == nil {
		return
	}
	switch e.Type {
	case events.TaskStale:
		span.SilentS = e.Data.ElapsedS
		return
	case events.TaskCompleted, events.PrefetchCompleted:
		span.Outcome = string(Completed)
	case events.TaskFailed:
		span.Outcome = string(Failed)
	case events.TaskCancelled:
		span.Outcome = string(Cancelled)
	case events.TaskPaused:
		span.Outcome = OutcomePaused
	case events.TaskRetry:
		span.Outcome = OutcomeRetried
	default:
		return
	}
	span.Ended, span.Reason, span.Error = e.Timestamp, e.Data.Reason, e.Content().Error
	if span.Reason == ReasonStale {
		span.Outcome = OutcomeStale
	}
}

func (t *Task) openSpan() *Span {
	if n := len(t.History); n > 0 && t.History[n-1].Ended.IsZero() {
		return &t.History[n-1]
	}
	return nil
}

// interrupt ends an attempt that the log never ended, where it was last heard.
func (t *Task) interrupt() {
	if span := t.openSpan(); span != nil {
		span.Ended, span.Outcome = t.Seen, OutcomeInterrupted
	}
}
