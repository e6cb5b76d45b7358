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
	count, from := 0, 0
	for _, item := range t.Children {
		count += len(item.Figures)
	}
	figures := slices.Grow([]events.Figure(nil), count)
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
