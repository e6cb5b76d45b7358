package runtime

import (
	"fmt"
	"slices"
	"strings"

	"swarm/events"
	"swarm/runtime/audit"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/market/tools"
)

// trace says where each figure of text came from, among the sources that task
// has so far. It runs off the loop.
func (c *coordinator) trace(task, text string) ([]events.Figure, error) {
	var view *audit.View
	if err := c.do(func() {
		if c.sources == nil {
			c.sources = audit.NewSources(c.dir, c.sched.State)
		}
		if t := c.sched.Task(task); t != nil {
			view = c.sources.View(t)
		}
	}); err != nil {
		return nil, err
	}
	if view == nil {
		return nil, fmt.Errorf("the run has no task %q", task)
	}
	return view.Trace(text)
}

// maxListed bounds the figures that a note or an error names.
const maxListed = 50

// planFigures settles the mode of figure tracing.
func (p *prepared) planFigures() {
	plan := p.plan
	if plan.File.Figures != "" {
		return
	}
	plan.File.Figures = swarm.FiguresOff
	if len(plan.Symbols) > 0 || len(plan.File.Market.Symbols) > 0 || len(plan.File.Market.Files) > 0 || usesGoal(plan) || p.usesTool(tools.Names...) {
		plan.File.Figures = swarm.FiguresRepair
	}
}

func judgeFigures(mode string, t *swarm.Task, found []events.Figure) wire.Verdict {
	untraced := events.UntracedOf(found)
	sentBack := slices.ContainsFunc(t.Steps, func(e events.Event) bool { return e.Type == events.AgentNote && e.Data.Reason == swarm.NoteFigures })
	switch {
	case len(untraced) == 0 || mode == swarm.FiguresFlag:
	case !sentBack:
		return wire.Verdict{Kind: swarm.NoteFigures, Note: repairNote(t, found)}
	case mode == swarm.FiguresStrict:
		return wire.Verdict{Error: "figures is strict, and after a turn to repair them these have no source: " + listed(untraced, "; ")}
	}
	return wire.Verdict{}
}

func repairNote(t *swarm.Task, found []events.Figure) string {
	var lines []string
	for _, f := range found {
		line := "- " + f.Text
		if f.Excerpt != "" {
			line += " (" + f.Excerpt + ")"
		}
		if f.Status == events.Untraced {
			lines = append(lines, line)
		}
	}
	how := "Then give your whole answer again."
	if _, wrote := t.Files["report.md"]; t.Def.OutputSchema != nil {
		how = "Then answer again with only the corrected JSON."
	} else if wrote {
		how = "Your result is report.md, so rewrite that file before you answer."
	}
	return "No source was found for these figures in your result:\n" + listed(slices.Compact(lines), "\n") +
		"\nCorrect each from the data or a tool's result, and name its date and symbol. For a calculated figure, give the figures it comes from in the same paragraph. " +
		"If one is your own target or estimate, call it that; the estimates of others need a source. Remove the rest; another agent's word is no source. " + how
}

func listed(items []string, separator string) string {
	if more := len(items) - maxListed; more > 0 {
		items = append(items[:maxListed:maxListed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, separator)
}
