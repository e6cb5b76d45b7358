package report

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/swarm"
)

// maxListed is how many names a sentence or a list of failures gives before "and N more".
const maxListed = 12

// Run is a run for one rendering of the templates.
type Run struct {
	*swarm.State
	Now time.Time
	// Base is the run's address on the web page. A report has none, and links to nothing.
	Base string

	work []*swarm.Task
}

// Title is the team's title, else its name.
func (r *Run) Title() string {
	return text.OneLine(cmp.Or(r.Plan.File.Title, r.Plan.File.Name, "Run"), 200)
}

// Link is the address of a task's page, or empty in a report.
func (r *Run) Link(task string) string {
	if r.Base == "" || r.Task(task) == nil {
		return ""
	}
	return r.Base + "/tasks/" + url.PathEscape(task)
}

// Ref names something, with its address if it has one.
type Ref struct{ Name, Link string }

// Ref names a task, and the item that it works on.
func (r *Run) Ref(t *swarm.Task) Ref {
	name := strings.TrimPrefix(t.ID, "_")
	if t.IsItem() {
		name += " · " + text.OneLine(swarm.Text(t.Item), 40)
	}
	return Ref{name, r.Link(t.ID)}
}

// StatusOf is t's status, but that nothing runs in a run without a coordinator.
func (r *Run) StatusOf(t *swarm.Task) swarm.Status {
	if t.Status == swarm.Running && r.Status != swarm.Running {
		return r.Status
	}
	return t.Status
}

// Work lists the tasks that do work themselves: not those that stand for items or rounds.
func (r *Run) Work() []*swarm.Task {
	if r.work == nil {
		for t := range r.Tasks() {
			if len(t.Children) == 0 {
				r.work = append(r.work, t)
			}
		}
	}
	return r.work
}

// Having lists the tasks of Work with a status.
func (r *Run) Having(status swarm.Status) []*swarm.Task {
	return slices.DeleteFunc(slices.Clone(r.Work()), func(t *swarm.Task) bool { return r.StatusOf(t) != status })
}

// Tally is how many tasks have a status.
type Tally struct {
	Status swarm.Status
	N      int
}

// Tallies counts Work by status, most urgent first.
func (r *Run) Tallies() []Tally {
	counts := map[swarm.Status]int{}
	for _, t := range r.Work() {
		counts[r.StatusOf(t)]++
	}
	var tallies []Tally
	for _, status := range slices.SortedFunc(maps.Keys(counts), byUrgency) {
		tallies = append(tallies, Tally{status, counts[status]})
	}
	return tallies
}

func byUrgency(a, b swarm.Status) int {
	order := []swarm.Status{swarm.Failed, swarm.Waiting, swarm.Running, swarm.Blocked, swarm.Cancelled, swarm.Completed, swarm.Pending, swarm.Skipped}
	return cmp.Or(cmp.Compare(slices.Index(order, a), slices.Index(order, b)), cmp.Compare(a, b))
}

// Fact is a labelled value, with a remark.
type Fact struct{ Label, Value, Remark, Tone string }

// Inputs lists what the user gave the run.
func (r *Run) Inputs() []Fact {
	var facts []Fact
	for _, name := range slices.Sorted(maps.Keys(r.Plan.Vars)) {
		if value := text.OneLine(swarm.Text(r.Plan.Vars[name]), 120); value != "" {
			facts = append(facts, Fact{Label: name, Value: value})
		}
	}
	if asOf := r.Plan.File.Market.AsOf; asOf != "" {
		facts = append(facts, Fact{Label: "data as of", Value: asOf})
	}
	return facts
}

// Stats are the run's headline numbers.
func (r *Run) Stats() []Fact {
	tasks := Fact{Label: "Tasks done", Value: fmt.Sprintf("%s of %s", count(r.TasksDone()), count(len(r.Roots)))}
	expanded := slices.ContainsFunc(r.Roots, func(t *swarm.Task) bool { return len(t.Children) > 0 })
	var others []string
	for _, t := range r.Tallies() {
		if expanded || t.Status != swarm.Completed {
			others = append(others, fmt.Sprintf("%s %s", count(t.N), t.Status))
		}
	}
	if tasks.Remark = strings.Join(others, ", "); expanded {
		tasks.Remark = "with items and rounds: " + tasks.Remark
	}
	budget := r.Plan.File.Budget
	took := Fact{Label: "Time", Value: text.Duration(r.Active), Remark: plural(int(r.Turns), "model turn")}
	spent := Fact{Label: "Cost", Value: cost(r.Usage), Remark: count(r.Usage.Tokens()) + " tokens"}
	if r.Usage.USD == nil && r.PricedUSD > 0 {
		spent.Value = "over " + text.Cost(events.Usage{USD: &r.PricedUSD})
	}
	if budget.Tokens > 0 {
		spent.Remark += " of " + count(budget.Tokens)
	}
	if r.Usage.Estimated {
		spent.Remark += ", estimated"
	}
	if budget.USD > 0 {
		spent.Remark += ", budget " + text.Cost(events.Usage{USD: &budget.USD})
	}
	stats := []Fact{tasks, took, spent, r.figureStat()}
	if r.Goal != nil {
		covered, required := r.Goal.Coverage()
		stats = append(stats, Fact{"Criteria covered", fmt.Sprintf("%d of %d", covered, required), "goal " + strings.ReplaceAll(r.Goal.Status, "_", " "), tone(r.Goal.Status)})
	}
	return stats
}

// Notice is something that a reader must know before trusting the result.
type Notice struct {
	Tone, Title, Text, Advice string
	Items                     []NoticeItem
}

// NoticeItem is what a Notice says of one task.
type NoticeItem struct {
	Ref
	Text string
}

// Notices lists what went wrong or is in doubt, the gravest first.
func (r *Run) Notices() []Notice {
	var notices []Notice
	switch r.Status {
	case swarm.Completed:
	case swarm.Running:
		if r.Base == "" {
			notices = append(notices, Notice{Tone: "warn", Title: "This run has not ended.", Text: "What follows is how far it had come."})
		}
	case swarm.Stale:
		notices = append(notices, Notice{Tone: "warn", Title: "This run was interrupted.", Text: "Its coordinator is gone. Finished steps are kept, and a resume goes on from them."})
	default:
		notices = append(notices, r.ending())
	}
	failed := r.Having(swarm.Failed)
	if r.Prefetch != nil && r.Prefetch.Status == swarm.Failed {
		failed = append(failed, r.Prefetch)
	}
	if len(failed) > 0 {
		notice := r.about(failed, plural(len(failed), "task")+" failed.", func(t *swarm.Task) string { return t.Error })
		if r.Status == swarm.Failed { // one notice says both
			notices[0].Items, notices[0].Text = notice.Items, strings.TrimSpace(notices[0].Text+". "+notice.Text)
		} else {
			notices = append(notices, notice)
		}
	}
	doubtful := slices.DeleteFunc(r.Having(swarm.Completed), func(t *swarm.Task) bool { return len(t.Untraced) == 0 })
	if len(doubtful) > 0 {
		notices = append(notices, r.about(doubtful, "No source was found for these figures.", func(t *swarm.Task) string { return strings.Join(t.Untraced, "; ") }))
	}
	scripts := slices.Sorted(maps.Keys(r.Plan.Scripts))
	if len(scripts) > 0 {
		notices = append(notices, Notice{Tone: "warn", Title: "Scripted, not researched.", Text: "Answers were played from " + strings.Join(scripts, ", ") + " in place of a model."})
	}
	for _, warning := range r.Warnings {
		if subject, _, _ := strings.Cut(warning, " is a script"); !slices.Contains(scripts, subject) {
			notices = append(notices, Notice{Tone: "warn", Title: "Warning.", Text: text.OneLine(warning, 600)})
		}
	}
	return notices
}

// ending says why the run stopped short. What to type next is for the page, and not for a colleague.
func (r *Run) ending() Notice {
	verb := map[swarm.Status]string{swarm.Failed: "failed", swarm.Paused: "is paused"}[r.Status]
	cause, advice, _ := strings.Cut(r.Error, "\n")
	notice := Notice{Tone: tone(r.Status), Title: "This run " + cmp.Or(verb, "was "+string(r.Status)) + ".", Text: text.OneLine(cause, 1000)}
	if first, size := utf8.DecodeRuneInString(notice.Text); size > 0 {
		notice.Text = string(unicode.ToUpper(first)) + notice.Text[size:]
	}
	if r.Base != "" {
		notice.Advice = advice
	}
	return notice
}

func (r *Run) about(tasks []*swarm.Task, title string, say func(*swarm.Task) string) Notice {
	notice := Notice{Tone: "bad", Title: title}
	for _, t := range tasks[:min(len(tasks), maxListed)] {
		notice.Items = append(notice.Items, NoticeItem{r.Ref(t), text.OneLine(say(t), 400)})
	}
	if more := len(tasks) - maxListed; more > 0 {
		notice.Text = fmt.Sprintf("These are the first %d tasks of %s.", maxListed, count(len(tasks)))
	}
	return notice
}

// Spender is what one agent used.
type Spender struct {
	Agent  string
	Models []string
	Tasks  int
	Usage  events.Usage
}

// Spenders lists the agents that called a model, the largest user first.
func (r *Run) Spenders() []*Spender {
	byAgent := map[string]*Spender{}
	for _, t := range r.Work() {
		if t.Usage.Tokens() == 0 {
			continue
		}
		s := cmp.Or(byAgent[t.Agent.ID], &Spender{Agent: t.Agent.ID})
		byAgent[t.Agent.ID] = s
		s.Tasks++
		s.Usage.Add(t.Usage)
		if model := cmp.Or(t.Model, t.Agent.Model); !slices.Contains(s.Models, model) {
			s.Models = append(s.Models, model)
		}
	}
	return slices.SortedFunc(maps.Values(byAgent), func(a, b *Spender) int {
		return cmp.Or(cmp.Compare(b.Usage.Tokens(), a.Usage.Tokens()), cmp.Compare(a.Agent, b.Agent))
	})
}
