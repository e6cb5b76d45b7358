package swarm

import (
	"fmt"
	"slices"
	"strings"

	"swarm/events"
)

// recentEvidence is how many pieces an agent is shown unasked.
const recentEvidence = 8

// CriterionText is a criterion with its terms.
func CriterionText(c events.Criterion) string {
	text := fmt.Sprintf("%d. %s", c.Index, c.Text)
	if c.MaxAgeDays > 0 {
		text += fmt.Sprintf(" (data at most %d days old)", c.MaxAgeDays)
	}
	if !c.Required {
		text += " (optional)"
	}
	return text
}

// CriterionState says how a criterion stands.
func CriterionState(c events.Criterion) string {
	switch lacks := c.Lacks(); {
	case lacks != "":
		return "open: " + lacks
	case c.Result == events.Waived:
		return "waived by the user"
	}
	return c.Result
}

// EvidenceState is the ledger's verdict in a word or two.
func EvidenceState(e *events.Evidence) string {
	if e.Verification == events.Verified && e.Freshness != events.Fresh {
		return e.Verification + " but " + e.Freshness
	}
	return e.Verification
}

func criteriaText(criteria []events.Criterion) string {
	lines := make([]string, len(criteria))
	for i, c := range criteria {
		lines[i] = fmt.Sprintf("%s [%s]", CriterionText(c), CriterionState(c))
	}
	return strings.Join(lines, "\n")
}

func evidenceText(g *GoalState, void map[string]string) string {
	var lines []string
	for _, e := range g.Evidence[max(0, len(g.Evidence)-recentEvidence):] {
		if void[e.ID] != "" {
			continue
		}
		line := fmt.Sprintf("- %s, %s", e.ID, EvidenceState(&e))
		if i := slices.IndexFunc(g.Criteria, func(c events.Criterion) bool { return c.ID == e.CriterionID }); i >= 0 {
			line += fmt.Sprintf(", criterion %d", i+1)
		}
		if line += fmt.Sprintf(": %.300s", strings.Join(strings.Fields(e.Text), " ")); e.Verification != events.Verified {
			line += " (" + e.Reason + ")"
		}
		lines = append(lines, line)
	}
	if lines == nil {
		return ""
	}
	return "Recent evidence:\n" + strings.Join(lines, "\n")
}

// goalBrief is what t's agent is told about the goal.
func (s *State) goalBrief(t *Task) string {
	if s.Goal == nil {
		return ""
	}
	g := s.Goal
	// The ledger may not yet have withdrawn what a discarded attempt added.
	criteria, void := slices.Clone(g.Criteria), map[string]string{}
	if t.spoiled {
		void = s.VoidEvidence()
		for i, c := range criteria {
			holds := func(e events.Evidence) bool { return e.CriterionID == c.ID && e.Counts() && void[e.ID] == "" }
			criteria[i].Covered = g.Closed() && c.Covered || slices.ContainsFunc(g.Evidence, holds)
		}
	}
	var how string
	if s.HeldCompletion() != nil && len(void) == 0 {
		how = "The goal has been met, and closes when this run completes."
	} else if !g.Closed() && slices.Contains(t.Agent.Tools, AddEvidenceTool) {
		how = "Where your work bears on an open criterion, record it with " + AddEvidenceTool + ", citing the tool_call_id of the result that shows it."
		if s.Prefetch != nil {
			how += ` The market snapshot's tool_call_id is "` + PrefetchCite + `".`
		}
		if s.ownsGoal(t) {
			how += " You own the goal: before your final answer, complete it with " + UpdateGoalTool + ", or set the status that says why you cannot."
		} else {
			how += " Another task completes the goal."
		}
	}
	head := fmt.Sprintf("The team's research goal (%s, %s): %s\nCriteria:\n%s", g.ID, g.Status, g.Objective, criteriaText(criteria))
	return paragraphs(head, evidenceText(g, void), how)
}

func (s *State) continuationNote(round int) string {
	g := s.Goal
	open := "Every required criterion is settled."
	if criteria := g.Open(); len(criteria) > 0 {
		open = "Open criteria:\n" + criteriaText(criteria)
	}
	return paragraphs(
		fmt.Sprintf("The research goal is not complete (%s, %s; continuation %d of at most %d): %s", g.ID, g.Status, round, s.maxContinuations(), g.Objective),
		open, evidenceText(g, nil),
		"Record what is missing with "+AddEvidenceTool+", then call "+UpdateGoalTool+" with the status complete and an audit row for each required criterion. "+
			"If that cannot be done, set blocked or waiting_user and say why. Then give your whole final answer again.")
}

// SessionFlag names g's session on a command line.
func SessionFlag(g *GoalState) string {
	session := g.Session
	if !IsToken(session) {
		session = "'" + strings.ReplaceAll(session, "'", `'\''`) + "'"
	}
	return "--session " + session
}

// goalCommand is a swarm goal command line for g's session.
func goalCommand(g *GoalState, words string) string {
	return "swarm goal " + words + " " + SessionFlag(g)
}

func raiseBudget(g *GoalState) string {
	return goalCommand(g, "resume --budget-tokens N") + " (or --budget-turns, --budget-time)"
}

// OpenCriteria lists what g still lacks, a line each.
func OpenCriteria(g *GoalState) string { return criteriaText(g.Open()) }

// GoalAdvice says what a person can do about a goal that is not complete.
func GoalAdvice(g *GoalState) string {
	switch {
	case g.Status == events.GoalComplete:
		return ""
	case g.Closed():
		return "It can no longer be met. Set another with: " + goalCommand(g, "start OBJECTIVE")
	case g.Exhausted():
		return "Its budget is spent. Raise it with: " + raiseBudget(g)
	case g.Status == events.GoalBudgetLimited && g.Budget != events.Effort{}:
		return "If it is the goal's own budget that is spent, raise it with: " + raiseBudget(g)
	case g.Status == events.GoalComplianceBlocked || !g.Workable() && g.StatusBy == events.ByPerson:
		return "Let it go on with: " + goalCommand(g, "resume")
	case !slices.ContainsFunc(g.Open(), func(c events.Criterion) bool { return !c.Covered }):
		return "Every required criterion is covered or waived. Accept that with: " + goalCommand(g, "complete")
	}
	return "Settle a criterion with: " + goalCommand(g, "evidence TEXT --criterion N --file PATH") +
		"\n                    or: " + goalCommand(g, "waive N --note WHY")
}

// goalOpen says what keeps the goal from being complete, or is empty.
func (s *State) goalOpen() string {
	g := s.Goal
	if g == nil || g.Status == events.GoalComplete {
		return ""
	}
	lines := []string{strings.TrimSuffix(fmt.Sprintf("the goal is not complete: it is %s: %.500s", g.Status, g.Recap), ": "), OpenCriteria(g), GoalAdvice(g)}
	again := "Then: swarm resume " + s.RunID
	if owner := s.lastOwner(); owner != nil && !g.Closed() {
		again += ", which gives " + owner.ID + " another try at what is still open"
	}
	return strings.Join(append(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), again), "\n")
}
