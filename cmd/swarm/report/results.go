package report

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"swarm/cmd/swarm/report/markup"
	"swarm/events"
	"swarm/swarm"
)

// How many results are laid out at once. A report has all the final ones.
const (
	pageResults = 20
	workResults = 50
)

// Results is some completed tasks.
type Results struct {
	List    []Result
	Omitted int
}

// Result is a completed task's answer, with its figures.
type Result struct {
	Ref
	Task    *swarm.Task
	Figures []Figure
}

// Figure is a number of a Result, and where it came from.
type Figure struct {
	events.Figure
	N      int // from 1
	ID     string
	Source Ref
}

// Meaning says what the figure's status proves.
func (f Figure) Meaning() string {
	return map[string]string{
		events.Traced:   "Found in a source.",
		events.Derived:  "Calculated from figures that have a source.",
		events.Proposed: "A target or an estimate of the agent's own.",
		events.Untraced: "No source of this run has this figure. Check it before you use it.",
	}[f.Status]
}

// answers lists the completed tasks that hold t's answer: itself, its items, or its last round.
func answers(t *swarm.Task) []*swarm.Task {
	if len(t.Children) == 0 && t.Status == swarm.Completed {
		return []*swarm.Task{t}
	}
	var found []*swarm.Task
	for _, child := range t.Children {
		if !t.IsLooped() {
			found = append(found, answers(child)...)
		} else if child.Status == swarm.Completed && t.Status == swarm.Completed {
			found = answers(child)
		}
	}
	return found
}

func (r *Run) finalAnswers() []*swarm.Task {
	var tasks []*swarm.Task
	for _, t := range r.Finals() {
		tasks = append(tasks, answers(t)...)
	}
	return tasks
}

// Results is the run's answer: that of the tasks that nothing depends on.
func (r *Run) Results() Results {
	if r.Base == "" {
		return r.results(r.finalAnswers(), swarm.MaxTasks)
	}
	return r.results(r.finalAnswers(), pageResults)
}

// ResultsOf is one task's answer.
func (r *Run) ResultsOf(t *swarm.Task) Results { return r.results(answers(t), pageResults) }

// Groundwork is the results that the run's answer was built on.
func (r *Run) Groundwork() Results {
	final := map[*swarm.Task]bool{}
	for _, t := range r.finalAnswers() {
		final[t] = true
	}
	return r.results(slices.DeleteFunc(r.Having(swarm.Completed), func(t *swarm.Task) bool { return final[t] }), workResults)
}

func (r *Run) results(tasks []*swarm.Task, limit int) Results {
	results := Results{Omitted: max(len(tasks)-limit, 0)}
	for _, t := range tasks[:min(len(tasks), limit)] {
		result := Result{Ref: r.Ref(t), Task: t}
		for i, f := range t.Figures {
			result.Figures = append(result.Figures, Figure{f, i + 1, fmt.Sprintf("figure-%s-%d", t.ID, i+1), r.source(f.Source)})
		}
		results.List = append(results.List, result)
	}
	return results
}

// source puts the id of a source into words.
func (r *Run) source(id string) Ref {
	switch {
	case id == "prefetch" && r.Base != "":
		return Ref{"market snapshot", r.Base + "#prices"}
	case id == "prefetch":
		return Ref{Name: "market snapshot"}
	case id == "user":
		return Ref{Name: "the run's variables and prompts"}
	}
	task, number, isCall := strings.Cut(id, "#")
	t := r.Task(task)
	if t == nil {
		return Ref{Name: id}
	}
	if !isCall {
		return Ref{"output of " + id, r.Link(id)}
	}
	call, _ := strconv.Atoi(number)
	ref := Ref{Name: id}
	if i := slices.IndexFunc(t.Steps, func(e events.Event) bool { return e.Type == events.ToolResult && e.Data.Call == call }); i >= 0 {
		ref.Name = fmt.Sprintf("%s (%s)", t.Steps[i].Data.Tool, id)
	}
	if r.Base != "" {
		ref.Link = fmt.Sprintf("%s?call=%d#call-%[2]d", r.Link(task), call)
	}
	return ref
}

// HTML is the answer with each figure a button that opens its source.
func (r Result) HTML() template.HTML {
	return r.parse(func(f Figure) (string, string) {
		return fmt.Sprintf(`<button type="button" class="figure %s" popovertarget="%s">`, html.EscapeString(f.Status), html.EscapeString(f.ID)), "</button>"
	}).HTML()
}

// Markdown is the answer with each figure followed by its number in the list of sources.
func (r Result) Markdown() string {
	return r.parse(func(f Figure) (string, string) {
		if f.Status == events.Untraced {
			return "", fmt.Sprintf(` \[%d: UNTRACED\]`, f.N)
		}
		return "", fmt.Sprintf(` \[%d\]`, f.N)
	}).Markdown()
}

func (r Result) parse(around func(Figure) (before, after string)) *markup.Doc {
	marks := make([]markup.Mark, len(r.Figures))
	for i, f := range r.Figures {
		marks[i] = markup.Mark{Start: f.Start, End: f.End}
		marks[i].Open, marks[i].Close = around(f)
	}
	switch {
	case r.Task.Def.OutputSchema != nil || markup.IsJSON(r.Task.Result):
		return markup.JSON(r.Task.Result, marks)
	case r.Task.Def.Command != "":
		return markup.Plain(r.Task.Result, marks)
	}
	return markup.Markdown(r.Task.Result, marks)
}

// figureStat counts the figures of the run's answer by what is known of them.
func (r *Run) figureStat() Fact {
	if !r.Plan.Traces() {
		return Fact{Label: "Figures", Value: "not traced", Remark: "figure tracing is off"}
	}
	counts, total := map[string]int{}, 0
	for _, t := range r.finalAnswers() {
		for _, f := range t.Figures {
			counts[f.Status]++
		}
		total += len(t.Figures)
	}
	stat := Fact{Label: "Figures with a source", Value: "–"}
	if total == 0 {
		return stat
	}
	var others []string
	for _, status := range []string{events.Untraced, events.Proposed} {
		if counts[status] > 0 {
			others = append(others, count(counts[status])+" "+status)
		}
	}
	stat.Value = fmt.Sprintf("%s of %s", count(counts[events.Traced]+counts[events.Derived]), count(total))
	if stat.Remark = cmp.Or(strings.Join(others, ", "), "in the result"); counts[events.Untraced] > 0 {
		stat.Tone = "bad"
	}
	return stat
}

// Sourced lists the results that have figures.
func (r Results) Sourced() []Result {
	return slices.DeleteFunc(slices.Clone(r.List), func(result Result) bool { return len(result.Figures) == 0 })
}
