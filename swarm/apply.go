package swarm

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"swarm/events"
)

// NeedsBody reports whether Apply reads the body of such an event, so that a
// reference must be inflated first.
func NeedsBody(t events.Type) bool {
	return !t.IsSign() && t != events.TaskStarted && (!t.IsStep() || t == events.ToolResult || t == events.AgentNote)
}

// Apply folds one event into the state. Types that it does not know are passed over.
func (s *State) Apply(e *events.Event) error {
	if s.Plan == nil {
		if err := s.start(e); err != nil {
			return err
		}
	}
	if s.Status == Running && e.Type != events.RunResumed {
		// A longer gap is a sleep or a crash, and not the run's time.
		s.Active += min(max(e.Timestamp.Sub(s.Updated), 0), s.Timing.Threshold)
	}
	s.Seq, s.Updated = e.Seq, e.Timestamp
	if err := s.applyGoal(e); err != nil {
		return err
	}
	if e.TaskID == "" {
		return s.applyRun(e)
	}
	t := s.byID[e.TaskID]
	if t == nil {
		return fmt.Errorf("it names a task, %q, that the run does not have", e.TaskID)
	}
	if s.KeepSteps {
		t.chronicle(e)
	}
	s.applyWork(t, e)
	return s.applyChange(t, e)
}

func (s *State) start(e *events.Event) error {
	if e.Type != events.RunStarted {
		return errors.New("the log does not begin with run_started")
	}
	plan := &Plan{}
	if err := events.Decode(e.Content().Detail, plan); err != nil {
		return fmt.Errorf("its plan cannot be read: %w", err)
	}
	s.RunID, s.Started, s.Updated = e.RunID, e.Timestamp, e.Timestamp
	s.build(plan)
	return nil
}

func (s *State) applyRun(e *events.Event) error {
	body := e.Content()
	switch e.Type {
	case events.RunResumed:
		s.reopen()
		return events.Decode(body.Detail, &s.Plan.File.Budget)
	case events.RunCompleted:
		s.Status, s.Reason, s.Error = Status(e.Data.Status), e.Data.Reason, body.Error
	case events.RunWarning:
		s.Warnings = append(s.Warnings, body.Text)
	case events.LoopRound:
		t := s.byID[e.Data.Name]
		if t == nil || t.loop == nil {
			return fmt.Errorf("%q is in no loop", e.Data.Name)
		}
		s.startRound(t.loop)
	}
	return nil
}

// reopen makes unfinished tasks pending again. Failed ones get another chance
// only if the user has seen the run end over them; after a crash or a pause
// they would fail, and be paid for, as before.
func (s *State) reopen() {
	retry := s.Status == Failed || s.Status == Cancelled
	s.Status, s.Reason, s.Error = Running, "", ""
	for _, t := range s.byID {
		settled := t.Reason == ReasonRejected
		for p := t.Parent; p != nil; p = p.Parent {
			settled = settled || p.Status == Completed
		}
		if t.Status == Running || t.Status == Cancelled || t.Status.Bad() && retry && !settled {
			t.Status, t.Reason, t.Error = Pending, "", ""
		}
		if retry {
			t.failures = 0
		}
		t.stales, t.unfits = 0, 0
		t.interrupt()
	}
	for _, t := range s.byID {
		if t.expanded && t.Status == Pending {
			t.Status = Running
		}
		t.recount()
	}
}

// applyWork follows what an attempt does.
func (s *State) applyWork(t *Task, e *events.Event) {
	if e.Type.IsSign() || e.Type.IsStep() {
		t.Seen = e.Timestamp
	}
	if e.Type.IsStep() {
		t.Steps, t.stales, t.unfits = append(t.Steps, *e), 0, 0
	}
	if e.Type == events.ModelTurn || e.Type == events.ModelFault {
		s.endCall(t, &e.Data)
	}
	switch e.Type {
	case events.TaskHeartbeat:
		if e.Data.Call == 0 || e.Data.Call != t.Activity.Call {
			t.Activity = e.Data
		}
		t.Activity.ElapsedS = e.Data.ElapsedS
	case events.ToolProgress, events.ToolCall:
		t.Activity = e.Data
		t.Activity.Phase = PhaseTool
	case events.WorkerText:
		t.Activity, t.Line = events.Data{Phase: PhaseLLM}, lastLine(t.Line+e.Content().Text)
		if t.call != nil {
			t.call.streamed += EstimateTokens(e.Content().Text)
		}
	case events.ModelTurn:
		t.Model, t.Line = e.Data.Model, ""
		if e.Data.From == "" {
			s.Turns++
		}
	case events.ToolResult, events.AgentNote:
		t.Files = t.Files.With(e.Content().Files)
	case events.DataFetched:
		s.Fetched[e.Content().Text] = e.Content().Whole
	}
}

func (s *State) endCall(t *Task, d *events.Data) {
	t.call = nil
	u := d.Usage
	if u == nil {
		return
	}
	s.Usage.Add(*u)
	if u.USD != nil {
		s.PricedUSD += *u.USD
	}
	for owner := t; owner != nil; owner = owner.Parent {
		owner.Usage.Add(*u)
	}
	if d.Excess > 0 || d.Finish != "" {
		s.excess[d.Model] = max(s.excess[d.Model], d.Excess)
	}
}

func lastLine(text string) string {
	const most = 400
	text = text[strings.LastIndexByte(strings.TrimRight(text, "\n"), '\n')+1:]
	if text = text[max(0, len(text)-most):]; !utf8.ValidString(text) { // asking is ten times as fast
		return strings.ToValidUTF8(text, "")
	}
	return strings.Clone(text)
}

// applyChange follows a task from state to state.
func (s *State) applyChange(t *Task, e *events.Event) error {
	body := e.Content()
	switch e.Type {
	case events.TaskStarted, events.PrefetchStarted:
		t.begin(e)
	case events.ModelReserved:
		t.call = &openCall{}
		return events.Decode(body.Detail, &t.call.Reservation)
	case events.TaskStale:
		t.stales++
	case events.TaskRetry, events.TaskPaused:
		if countsAsFailure(e.Data.Reason) {
			t.failures++
		} else if e.Data.Reason == ReasonUnfit {
			t.unfits++
		}
		t.set(Pending, e)
	case events.TaskUnserved:
		t.set(Pending, e)
	case events.TaskWaiting:
		t.set(Waiting, e)
	case events.TaskApproved:
		t.Approved, t.Note = true, body.Text
		t.set(Pending, e)
	case events.TaskExpanded:
		var items []any
		if err := events.Decode(body.Detail, &items); err != nil {
			return err
		}
		t.Started = e.Timestamp
		s.expand(t, items)
	case events.FiguresTraced:
		return t.applyFigures(e)
	case events.TaskCompleted, events.PrefetchCompleted:
		s.complete(t, e)
	case events.TaskFailed:
		t.set(Failed, e)
	case events.TaskBlocked:
		t.set(Blocked, e)
	case events.TaskSkipped:
		t.set(Skipped, e)
	case events.TaskCancelled:
		t.set(Cancelled, e)
	}
	return nil
}

func (t *Task) begin(e *events.Event) {
	t.set(Running, e)
	t.Attempts, t.Worker, t.Seen = max(t.Attempts, e.Attempt), e.Data.Worker, e.Timestamp
	if e.Body != nil { // a prompt begins a conversation
		t.Steps, t.Files, t.spoiled = []events.Event{*e}, nil, false
		t.setFigures(nil)
	}
	for p := t; p != nil; p = p.Parent {
		if p.Status == Pending {
			p.Status = Running
		}
		if p.Started.IsZero() {
			p.Started = e.Timestamp
		}
	}
}

func (s *State) complete(t *Task, e *events.Event) {
	body := e.Content()
	t.Result, t.Files, t.From = body.Text, t.Files.With(body.Files), e.Data.From
	switch {
	case t == s.Prefetch:
		s.Snapshot = body.Detail
	case t.IsBatch():
		t.Result = t.batchResult()
		t.setFigures(t.batchFigures())
	case t.IsLooped() && t.lastRound() != nil:
		t.Result = t.lastRound().Result
		t.setFigures(t.lastRound().Figures)
	}
	if !s.KeepSteps {
		t.Steps = nil
	} else if s.OnlyToolSteps && len(t.Steps) > 0 && !s.ownsGoal(t) { // the owner may be sent back
		t.Steps, t.logged, t.History = nil, toolSteps(t.Steps), nil
	}
	t.set(Completed, e)
}

// toolSteps gives the seqs of a conversation's start, calls and results.
func toolSteps(steps []events.Event) []int64 {
	seqs := []int64{steps[0].Seq}
	for _, e := range steps[1:] {
		if e.Type == events.ToolCall || e.Type == events.ToolResult {
			seqs = append(seqs, e.Seq)
		}
	}
	return seqs
}

func (t *Task) set(status Status, e *events.Event) {
	ends := status.Ended() && !t.Status.Ended()
	t.Status, t.Reason, t.Error = status, e.Data.Reason, e.Content().Error
	t.Activity, t.Line, t.call = events.Data{}, "", nil
	if e.Data.Clean { // the steps stay readable until the next attempt replaces them
		t.spoiled, t.Files = true, nil
	}
	if !ends {
		return
	}
	t.Ended = e.Timestamp
	for _, d := range t.dependants {
		d.depEnded(t)
	}
	if t.IsItem() {
		t.Parent.itemEnded(t)
	}
}
