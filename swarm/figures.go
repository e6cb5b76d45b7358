package swarm

import (
	"slices"
	"strings"

	"swarm/events"
)

// Traces reports whether the figures of results are traced.
func (p *Plan) Traces() bool { return p.File.Figures != "" && p.File.Figures != FiguresOff }

func (t *Task) setFigures(figures []events.Figure) {
	t.Figures, t.Untraced = figures, events.UntracedOf(figures)
}

func (t *Task) applyFigures(e *events.Event) error {
	var figures []events.Figure
	err := events.Decode(e.Content().Detail, &figures)
	t.setFigures(figures)
	return err
}

// batchFigures moves the items' figures to where they stand in the batch's result.
func (t *Task) batchFigures() []events.Figure {
	var figures []events.Figure
	from := 0
	for _, item := range t.Children {
		if item.Status != Completed || len(item.Figures) == 0 {
			continue
		}
		text := strings.TrimSpace(item.Result)
		if t.Def.OutputSchema == nil { // its heading may hold the same text
			from += max(0, strings.Index(t.Result[from:], "\n\n"+text))
		}
		from += max(0, strings.Index(t.Result[from:], text))
		shift := from - strings.Index(item.Result, text)
		for _, f := range item.Figures {
			f.Start, f.End = f.Start+shift, f.End+shift
			figures = append(figures, f)
		}
		from = min(from+len(text), len(t.Result))
	}
	return figures
}

// reuseFigures gives t the trace of the task that it takes over, which as an item may have had another id.
func (s *Scheduler) reuseFigures(t, old *Task, from string) {
	if len(old.Figures) == 0 {
		return
	}
	figures := slices.Clone(old.Figures)
	for i, f := range figures {
		if call, own := strings.CutPrefix(f.Source, old.ID+"#"); own {
			figures[i].Source = t.ID + "#" + call
		}
	}
	e := events.Tracing(figures)
	e.TaskID, e.Data.From = t.ID, from
	s.Emit(e)
}

// Above lists the tasks whose work t directly builds on or stands for: its
// dependencies, the previous round of its loop, and its own rounds or items.
func (t *Task) Above() []*Task {
	above := slices.Concat(t.Deps, t.Children)
	if t.IsItem() {
		above = slices.Clone(t.Parent.Deps)
		if origin := t.origin(); origin != nil {
			above[slices.Index(above, origin.Parent)] = origin
		}
	}
	if t.Round > 1 {
		for _, head := range t.loop.heads {
			above = append(above, head.Children[t.Round-2])
		}
	}
	return above
}

// origin is the item of an upstream batch whose answer holds t's item, or nil.
// If t is not shown the others, that one stands for the batch, which keeps
// tracing a batch of a batch linear.
func (t *Task) origin() *Task {
	batch := t.Parent
	if batch.origins == nil {
		batch.origins = map[string]*Task{}
		for _, dep := range batch.Deps {
			if !dep.IsBatch() || !slices.Contains(batch.unshown, dep.Def.ID) || len(t.Def.InputFrom) > 0 {
				continue
			}
			for _, item := range slices.Backward(dep.Children) {
				eachValue(item.Output(), func(value any) { batch.origins[string(events.Encode(value))] = item })
			}
		}
	}
	return batch.origins[string(events.Encode(t.Item))]
}

// eachValue visits a JSON value and all that it holds.
func eachValue(value any, visit func(any)) {
	visit(value)
	switch v := value.(type) {
	case []any:
		for _, inner := range v {
			eachValue(inner, visit)
		}
	case map[string]any:
		for _, inner := range v {
			eachValue(inner, visit)
		}
	}
}
