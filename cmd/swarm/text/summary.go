package text

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"swarm/swarm"
)

// Outcome says how a run stands, and the most useful command to type next.
func Outcome(s *swarm.State) string {
	out := fmt.Sprintf("%s: %d of %d tasks in %s, %s\n", s.Status, s.TasksDone(), len(s.Roots), Duration(s.Active), Usage(s.Usage))
	if s.Error != "" {
		out += strings.Replace(Safe(s.Error), "swarm resume "+s.RunID, Command("resume", s.RunID), 1) + "\n"
	}
	if s.Reason == swarm.ReasonBudget && s.Goal != nil && len(s.Goal.Open()) > 0 {
		out += "the goal still lacks:\n" + Safe(swarm.OpenCriteria(s.Goal)) + "\n"
	}
	for t := range s.Tasks() {
		failed := 0
		for _, item := range t.Children {
			if item.Status == swarm.Failed {
				failed++
			}
		}
		if failed > 0 && t.Status == swarm.Completed {
			out += fmt.Sprintf("%s completed without %d of its %d items, which failed\n", t.ID, failed, len(t.Children))
		}
	}
	for _, t := range s.Finals() {
		if len(t.Untraced) > 0 {
			out += fmt.Sprintf("no source was found for these figures in %s: %s\n", t.ID, OneLine(strings.Join(t.Untraced, "; "), maxLine))
		}
	}
	return out + "next: " + Next(s) + "\n"
}

// Next is the command that a user most likely wants for the run.
func Next(s *swarm.State) string {
	for t := range s.Tasks() {
		if t.Status == swarm.Waiting {
			approve := Command("approve", s.RunID, t.ID)
			if s.Status == swarm.Running {
				return approve
			}
			return approve + " && " + Command("resume", s.RunID)
		}
	}
	switch b := s.Plan.File.Budget; {
	case s.Status == swarm.Running:
		return Command("tail", s.RunID)
	case !Resumable(s), s.Reason == swarm.ReasonGoal && NATS != "": // swarm goal reads only this machine's ledger
		return Command("report", s.RunID, "-o report.html")
	case s.Reason == swarm.ReasonGoal:
		return "swarm goal show"
	case s.Reason != swarm.ReasonBudget:
	case b.Time > 0 && s.Active >= b.Time.D():
		return Command("resume", s.RunID, fmt.Sprint("--budget-time ", 2*b.Time.D()))
	case b.USD > 0 && (b.Tokens == 0 || s.PricedUSD/b.USD > float64(s.Usage.Tokens())/float64(b.Tokens)):
		return Command("resume", s.RunID, fmt.Sprint("--budget-usd ", 2*b.USD))
	case b.Tokens > 0:
		return Command("resume", s.RunID, fmt.Sprint("--budget-tokens ", 2*b.Tokens))
	}
	return Command("resume", s.RunID)
}

// Resumable is false where a resume would do nothing: the run is live or completed, or failed only by rejections.
func Resumable(s *swarm.State) bool {
	if s.Status != swarm.Failed {
		return s.Status != swarm.Running && s.Status != swarm.Completed
	}
	rejected := false
	for _, t := range s.Roots {
		switch {
		case t.Reason == swarm.ReasonRejected:
			rejected = true
		case t.Status == swarm.Failed || !t.Status.Ended():
			return true
		}
	}
	return !rejected
}

// Status prints a table of the run's tasks.
func Status(w io.Writer, s *swarm.State) error {
	fmt.Fprintf(w, "run %s (%s)\n", s.RunID, OneLine(s.Plan.File.Name, 80))
	for _, warning := range s.Warnings {
		fmt.Fprintln(w, "warning:", OneLine(warning, maxLine))
	}
	table := Table(w)
	fmt.Fprintln(table, "\nTASK\tSTATUS\tATTEMPTS\tTOKENS\tCOST\tDETAIL")
	row := func(t *swarm.Task) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%s\t%s\n", t.ID, t.Status, t.Attempts, t.Usage.Tokens(), cmp.Or(Cost(t.Usage), "-"), OneLine(WithItem(t, Detail(t)), 200))
	}
	if s.Prefetch != nil && s.Prefetch.Status != swarm.Completed {
		row(s.Prefetch)
	}
	for t := range s.Tasks() {
		row(t)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if s.Goal != nil {
		fmt.Fprintln(w, "\ngoal:", goalLine(s.Goal))
	}
	_, err := fmt.Fprint(w, "\n", Outcome(s))
	return err
}

// WithItem puts the item that t works on, if any, ahead of what is said about it: an id such as rate.512 does not tell.
func WithItem(t *swarm.Task, said string) string {
	if !t.IsItem() {
		return said
	}
	return strings.TrimSuffix(OneLine(swarm.Text(t.Item), 16)+" · "+said, " · ")
}

// Detail is what matters about a task beyond its state. It is not yet Safe.
func Detail(t *swarm.Task) string {
	switch a := t.Activity; {
	case t.Error != "":
		return t.Error
	case t.Status == swarm.Running:
		return strings.Join([]string{a.Phase, a.Tool, a.Stage, Progress(a)}, " ")
	case len(t.Untraced) > 0:
		return "untraced: " + strings.Join(t.Untraced, "; ")
	case t.From != "":
		return "reused from " + t.From
	}
	return OneLine(t.Result, 60)
}
