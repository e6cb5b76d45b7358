package swarm

import (
	"container/heap"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"swarm/events"
)

// settle takes t as far as it can go without a worker. It looks only at the
// state, so it reaches the same end wherever a crash cut it off.
func (s *Scheduler) settle(t *Task) {
	switch {
	case t.Status.Ended() || t.Status == Cancelled:
	case t.IsLooped():
		s.settleLoop(t.loop)
	case t.expanded:
		s.settleBatch(t)
	case t.Status != Pending || t.queued:
	case s.Prefetch != nil && t != s.Prefetch && s.Prefetch.Status != Completed:
		if s.Prefetch.Status == Failed {
			s.because(t, events.TaskBlocked, ReasonDependency, "the market prefetch failed: %s", s.Prefetch.Error)
		}
	case t.cause != nil:
		s.block(t, t.cause)
	case t.openDeps == 0 && (t.IsItem() || s.admit(t)):
		s.enqueue(t)
	}
}

// block names the first failure, however far upstream it was.
func (s *Scheduler) block(t, cause *Task) {
	if cause.Status == Blocked {
		s.because(t, events.TaskBlocked, ReasonDependency, "%s", cause.Error)
	} else {
		s.because(t, events.TaskBlocked, ReasonDependency, "%s failed: %.500s", cause.ID, cause.Error)
	}
}

// admit applies when, approval and for_each, and reports whether t is to run itself.
func (s *Scheduler) admit(t *Task) bool {
	if len(t.Deps) > 0 && !slices.ContainsFunc(t.Deps, func(dep *Task) bool { return dep.Status != Skipped }) {
		s.because(t, events.TaskSkipped, ReasonDependency, "all its inputs were skipped")
		return false
	}
	if t.Def.When != "" {
		if ok, err := s.holds(t.Def.When, t, t.Round); err != nil {
			s.because(t, events.TaskFailed, ReasonExpression, "when: %v", err)
			return false
		} else if !ok {
			s.because(t, events.TaskSkipped, ReasonExpression, "its condition is false: %s", t.Def.When)
			return false
		}
	}
	if t.Def.Approval && !t.Approved {
		s.change(t, events.TaskWaiting, events.Data{Reason: ReasonApproval}, nil)
		return false
	}
	if !t.IsBatch() {
		return true
	}
	items, err := s.items(t)
	if err != nil {
		s.because(t, events.TaskFailed, ReasonExpression, "for_each: %v", err)
		return false
	}
	s.change(t, events.TaskExpanded, events.Data{Total: int64(len(items))}, &events.Body{Detail: events.Encode(items)})
	s.unsure = append(s.unsure, t.Children...)
	return false
}

func (s *State) items(t *Task) ([]any, error) {
	value, err := s.eval(t.Def.ForEach, t, t.Round)
	if err != nil {
		return nil, err
	}
	var items []any
	if text, ok := value.(string); ok {
		if events.Decode([]byte(Unfence(text)), &items) != nil {
			return nil, fmt.Errorf("it gave text that is no JSON array (%.80q); give the upstream task an output_schema", text)
		}
	} else if value == nil || reflect.TypeOf(value).Kind() != reflect.Slice {
		return nil, fmt.Errorf("it gave %.80v, which is no list", value)
	} else if items, err = asJSON(value); err != nil {
		return nil, err
	}
	if len(items) > MaxItems {
		return nil, fmt.Errorf("%d items are more than the limit of %d", len(items), MaxItems)
	}
	if len(s.byID)+len(items) > MaxTasks {
		return nil, fmt.Errorf("%d more tasks would pass the limit of %d in a run", len(items), MaxTasks)
	}
	return items, nil
}

func (s *Scheduler) enqueue(t *Task) {
	if t.IsItem() {
		values, err := s.Values(t)
		if err == nil && mayBeRounded(values) {
			err = errors.New("its item has a number too long to be kept exactly; give that number as text, in quotes")
		}
		if err != nil {
			s.because(t, events.TaskFailed, ReasonExpression, "%v", err)
			return
		}
	}
	if s.Donor == nil || t == s.Prefetch || t.Attempts > 0 || !s.reuse(t) {
		t.queued = true
		heap.Push(&s.ready, t)
	}
}

// mayBeRounded finds a number, such as a long id, whose last digits a float64 may have changed.
func mayBeRounded(value any) bool {
	switch v := value.(type) {
	case float64:
		return math.Abs(v) >= 1<<53
	case []any:
		return slices.ContainsFunc(v, mayBeRounded)
	case map[string]any:
		return mayBeRounded(slices.Collect(maps.Values(v)))
	}
	return false
}

// batchIsLost blocks an item whose batch has already failed, so that it is not paid for.
func (s *Scheduler) batchIsLost(t *Task) bool {
	if !t.IsItem() || t.Parent.failedItems <= t.Def.MaxFailures || t.Attempts > 0 {
		return false
	}
	t.queued = false
	s.because(t, events.TaskBlocked, ReasonDependency, "not started: too many items of %s failed", t.Parent.ID)
	return true
}

func (s *Scheduler) settleBatch(t *Task) {
	if t.openItems > 0 {
		return
	}
	var why string
	switch {
	case t.failedItems > t.Def.MaxFailures:
		why = fmt.Sprintf("%d of %d items failed, and max_failures is %d", t.failedItems, len(t.Children), t.Def.MaxFailures)
	case t.failedItems > 0 && t.failedItems == len(t.Children): // max_failures excuses gaps in a result, not the lack of one
		why = fmt.Sprintf("%d of %[1]d items failed, which leaves no result", t.failedItems)
	default:
		s.change(t, events.TaskCompleted, events.Data{}, nil)
		return
	}
	first := t.Children[slices.IndexFunc(t.Children, func(item *Task) bool { return item.Status == Failed })]
	s.because(t, events.TaskFailed, ReasonDependency, "%s; %s (%.80s): %.500s", why, first.ID, Text(first.Item), first.Error)
}

// settleLoop waits for a round to end, then starts the next or ends the loop's tasks.
func (s *Scheduler) settleLoop(l *loop) {
	var bad *Task
	again := false
	for _, head := range l.heads {
		t := head.Children[l.round-1]
		if !t.Status.Ended() {
			return
		}
		if t.Status == Failed || t.Status == Blocked && bad == nil {
			bad = t
		}
		again = again || t.Status == Completed
	}
	again = again && bad == nil && l.round < l.MaxRounds
	var err error
	if again && l.Until != "" {
		var done bool
		done, err = s.holds(l.Until, l.heads[0], l.round)
		again = !done && err == nil
	}
	if again {
		s.Emit(events.Event{Type: events.LoopRound, Data: events.Data{Name: l.heads[0].ID, Round: l.round + 1}})
	}
	for _, head := range l.heads {
		switch last := head.Children[l.round-1]; {
		case again:
			s.unsure = append(s.unsure, last)
		case head.Status.Ended():
		case err != nil:
			s.because(head, events.TaskFailed, ReasonExpression, "until: %v", err)
		case last.Status == Failed:
			s.because(head, events.TaskFailed, ReasonDependency, "round %d: %s", l.round, last.Error)
		case bad != nil:
			s.block(head, bad)
		case head.lastRound() == nil:
			s.because(head, events.TaskSkipped, ReasonDependency, "every round was skipped")
		default:
			s.change(head, events.TaskCompleted, events.Data{Round: l.round}, nil)
		}
	}
}
