package swarm

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"swarm/events"
)

// reuse takes t over from the donor run if nothing that shaped it has changed,
// and otherwise logs why not. Its conversation comes along, without its cost.
func (s *Scheduler) reuse(t *Task) bool {
	old := s.donorOf(t)
	if reason, text := s.difference(t, old); reason != "" {
		s.Emit(events.Event{Type: events.TaskNotReused, TaskID: t.ID, Data: events.Data{Reason: reason}, Body: &events.Body{Text: text}})
		return false
	}
	from := cmp.Or(old.From, s.Donor.RunID)
	for _, step := range old.Steps {
		step.TaskID, step.Attempt, step.Data.Usage, step.Data.From = t.ID, 0, nil, from
		s.Emit(step)
	}
	s.reuseFigures(t, old, from)
	s.change(t, events.TaskCompleted, events.Data{From: from}, &events.Body{Text: old.Result, Files: old.Files})
	return true
}

// donorOf finds an item by its value, so that a list can grow or be reordered.
func (s *Scheduler) donorOf(t *Task) *Task {
	if !t.IsItem() {
		return s.Donor.byID[t.ID]
	}
	key := func(item *Task) string { return item.Parent.ID + "\n" + string(events.Encode(item.Item)) }
	if same := s.Donor.byID[t.ID]; same != nil && same.IsItem() && key(same) == key(t) {
		return same
	}
	if s.donorItems == nil {
		s.donorItems = map[string]*Task{}
		for item := range s.Donor.Tasks() {
			if item.IsItem() && item.Status == Completed {
				s.donorItems[key(item)] = item
			}
		}
	}
	return s.donorItems[key(t)]
}

func (s *Scheduler) difference(t, old *Task) (reason, text string) {
	for named := t; named != nil; named = named.Parent {
		if slices.Contains(s.Plan.Redo, named.ID) {
			return "redo", "--redo asks for it"
		}
	}
	if old == nil || old.IsBatch() || old.IsLooped() {
		return "new", "the earlier run has no such task"
	}
	if old.Status != Completed {
		return "unfinished", "it did not complete in the earlier run"
	}
	if s.mustServeGoal(t) {
		return "goal", "the goal needs its work"
	}
	now, then := s.makings(t), s.Donor.makings(old)
	for i := range now {
		if !bytes.Equal(events.Encode(now[i].parts), events.Encode(then[i].parts)) {
			return now[i].name, now[i].changed
		}
	}
	return "", ""
}

// making is one of the things that shape a result. Limits such as timeouts are
// not among them: they decide whether there is a result, not what it says.
type making struct {
	name, changed string
	parts         []any
}

func (s *State) makings(t *Task) []making {
	a, p := t.Agent, s.Plan
	values, _ := s.Values(t)
	skills := make([]events.Files, len(a.Skills))
	for i, name := range a.Skills {
		skills[i] = p.Skills[name]
	}
	var readable []any
	var prices events.Files
	if len(a.Tools) > 0 || t.Def.Command != "" {
		readable, prices = []any{s.InputList().Hash, s.UpstreamFiles(t)}, p.PriceFiles
	}
	return []making{
		{"prompt", "its prompt changed", []any{t.Def.Prompt, t.Def.Command, t.Def.OutputSchema, values, s.situation(t), p.File.Goal}},
		{"model", "its model changed", []any{a.Model, p.Scripts[a.Model], a.Temperature, a.ReasoningEffort}},
		{"agent", "its agent changed", []any{a.Role, a.SystemPrompt, a.Tools, skills, p.Missing[a.ID], p.File.Figures}},
		{"data", "the market data changed", []any{s.SnapshotText(), p.File.Market.AsOf, prices}},
		{"upstream", "an upstream result changed", []any{renderInputs(s.Inputs(t), math.MaxInt)}},
		{"files", "a file that it can read changed", readable},
	}
}
