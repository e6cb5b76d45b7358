package text

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"swarm/swarm"
)

// Plan prints a run that has not begun.
func Plan(w io.Writer, s *swarm.State, worst swarm.Worst) error {
	table := Table(w)
	fmt.Fprintln(table, "TASK\tAGENT\tMODEL\tAFTER\tNOTES")
	for _, t := range s.Roots {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", t.ID, cmp.Or(t.Agent.ID, "(command)"), OneLine(cmp.Or(t.Agent.Model, "-"), 60),
			OneLine(cmp.Or(strings.Join(t.Def.DependsOn, ", "), "-"), 100), OneLine(notes(t), 200))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(w)
	for _, loop := range s.Plan.File.Loops {
		fmt.Fprintf(w, "loop: %s, %s\n", strings.Join(loop.Tasks, ", "), OneLine(rounds(loop), 200))
	}
	var path []string
	for _, t := range s.CriticalPath() {
		path = append(path, t.ID)
	}
	fmt.Fprintf(w, "critical path: %s\n", strings.Join(path, " -> "))
	fmt.Fprintf(w, "most it can cost: %s", amount(worst.Fixed))
	for _, each := range worst.PerItem {
		fmt.Fprintf(w, ", plus %s for each item of %s", amount(each.Amount), each.Task)
	}
	fmt.Fprintln(w, "\n  (a ceiling, not an estimate: every turn fills its model's context and output limit, and every retry is used)")
	if b := s.Plan.File.Budget; b.Tokens > 0 || b.USD > 0 {
		fmt.Fprintln(w, "the budget pauses it at:", amount(swarm.Amount{Tokens: b.Tokens, USD: b.USD, Unpriced: b.USD == 0}))
	} else {
		fmt.Fprintln(w, "no budget is set: cap it with budget: in the file, or with swarm run --budget-usd or --budget-tokens")
	}
	return nil
}

func amount(a swarm.Amount) string {
	switch {
	case a.Unpriced:
		return fmt.Sprintf("%d tokens", a.Tokens)
	case a.Tokens == 0:
		return fmt.Sprintf("$%.2f", a.USD)
	}
	return fmt.Sprintf("%d tokens or $%.2f", a.Tokens, a.USD)
}

func notes(t *swarm.Task) string {
	var out []string
	if t.Def.ForEach != "" {
		out = append(out, "for each of "+t.Def.ForEach)
	}
	if t.Def.When != "" {
		out = append(out, "when "+t.Def.When)
	}
	if t.Def.Approval {
		out = append(out, "needs approval")
	}
	if t.Def.OutputSchema != nil {
		out = append(out, "answers in JSON")
	}
	return strings.Join(out, "; ")
}

func rounds(loop swarm.Loop) string {
	return strings.TrimSuffix(fmt.Sprintf("up to %d rounds, until %s", loop.MaxRounds, loop.Until), ", until ")
}

var mermaidText = strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;")

// Mermaid prints the graph as a flowchart. Nodes are numbered, since an id such as "end" would be a keyword.
func Mermaid(w io.Writer, s *swarm.State) {
	fmt.Fprintln(w, "flowchart LR")
	node := map[string]int{}
	for i, t := range s.Roots {
		node[t.ID] = i
		label := t.ID
		if note := notes(t); note != "" {
			label += "<br>" + mermaidText.Replace(OneLine(note, 100))
		}
		fmt.Fprintf(w, "  t%d[\"%s\"]\n", i, label)
	}
	for i, loop := range s.Plan.File.Loops {
		fmt.Fprintf(w, "  subgraph loop%d[\"%s\"]\n", i, mermaidText.Replace(OneLine(rounds(loop), 100)))
		for _, id := range loop.Tasks {
			fmt.Fprintf(w, "    t%d\n", node[id])
		}
		fmt.Fprintln(w, "  end")
	}
	for i, t := range s.Roots {
		for _, id := range t.Def.DependsOn {
			fmt.Fprintf(w, "  t%d --> t%d\n", node[id], i)
		}
	}
}
