package text

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"swarm/events"
	"swarm/swarm"
)

// goalLine is a goal's status and coverage.
func goalLine(g *events.Goal) string {
	covered, required := g.Coverage()
	return fmt.Sprintf("%s, %d of %d criteria covered", g.Status, covered, required)
}

// Goal prints a goal with its criteria, their audits and their evidence.
func Goal(w io.Writer, g *events.Goal) {
	line := func(indent int, format string, args ...any) {
		fmt.Fprintln(w, strings.Repeat(" ", indent)+OneLine(fmt.Sprintf(format, args...), maxLine))
	}
	line(0, "%s: %s", g.ID, goalLine(g))
	line(0, "session: %s", g.Session)
	line(0, "objective: %s", g.Objective)
	line(0, "set by a %s, as %s", g.SetBy, g.RiskTier)
	if g.Recap != "" {
		line(0, "recap: %s", g.Recap)
	}
	if g.Budget != (events.Effort{}) {
		line(0, "budget: %s", effort(g.Budget))
	}
	if used := g.Used(); used.Turns > 0 {
		line(0, "used: %s, in %d run(s)", effort(used), len(g.Spent))
	}
	evidence := func(criterion string) {
		for i := range g.Evidence {
			if e := &g.Evidence[i]; e.CriterionID == criterion {
				line(3, "%s (%s): %s", e.ID, swarm.EvidenceState(e), e.Text)
				line(5, "%s", provenance(e))
			}
		}
	}
	for _, c := range g.Criteria {
		fmt.Fprintln(w)
		line(0, "%s [%s]", swarm.CriterionText(c), swarm.CriterionState(c))
		for _, a := range g.Audit {
			if a.CriterionID == c.ID {
				line(3, "%s", strings.TrimSuffix(fmt.Sprintf("audit by a %s: %s: %s", a.By, a.Result, a.Notes), ": "))
			}
		}
		evidence(c.ID)
	}
	for _, e := range g.Evidence {
		if e.CriterionID == "" {
			fmt.Fprintln(w, "\nOf no criterion")
			evidence("")
			break
		}
	}
}

func provenance(e *events.Evidence) string {
	out := e.Reason
	if cites := cmp.Or(e.ArtifactPath, e.ToolCallID); cites != "" {
		out += " (" + cites + ")"
	}
	if e.DataAsOf != "" {
		out += "; data of " + e.DataAsOf
	}
	if e.Caveat != "" {
		out += "; caveat: " + e.Caveat
	}
	return out
}

func effort(e events.Effort) string {
	var parts []string
	if e.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens", e.Tokens))
	}
	if e.Turns > 0 {
		parts = append(parts, fmt.Sprintf("%d turns", e.Turns))
	}
	if e.Seconds > 0 {
		parts = append(parts, Duration(swarm.Seconds(e.Seconds)))
	}
	return strings.Join(parts, ", ")
}

// goalChange describes an event of the goal, or is empty.
func goalChange(e *events.Event) string {
	d := e.Data
	covered := fmt.Sprintf("%d of %d criteria covered", d.Current, d.Total)
	switch e.Type {
	case events.GoalSnapshot:
		return fmt.Sprintf("has %s: %s, %s", d.GoalID, d.Status, covered)
	case events.GoalEvidence:
		return fmt.Sprintf("goal evidence %s: %s", d.Name, d.Status)
	case events.GoalUpdated:
		if d.Reason != "" {
			return fmt.Sprintf("goal is now %s, %s", d.Status, covered)
		}
	case events.GoalContinuation:
		return fmt.Sprintf("is sent back to the goal (continuation %d): %s", d.Round, covered)
	case events.GoalContinuationSuppressed:
		if d.Reason == swarm.ReasonLimit {
			return "is not sent back to the goal: max_continuations is reached"
		}
		return "is not sent back to the goal: its last round added no coverage and no verified evidence"
	case events.GoalCompletionHeld:
		return "has met the goal, which closes if the run completes"
	case events.GoalReopened:
		return "goes on, because the goal is open"
	}
	return ""
}
