package swarm

import (
	"strings"
	"time"

	"swarm/events"
)

// Summary is a run as status --json prints it.
type Summary struct {
	RunID    string        `json:"run_id"`
	Name     string        `json:"name,omitzero"`
	Status   Status        `json:"status"`
	Reason   string        `json:"reason,omitzero"`
	Error    string        `json:"error,omitzero"`
	Started  time.Time     `json:"started"`
	ElapsedS float64       `json:"elapsed_s"`
	Usage    events.Usage  `json:"usage"`
	Warnings []string      `json:"warnings,omitempty"`
	Tasks    []TaskSummary `json:"tasks"`
	Goal     *GoalState    `json:"goal"`
}

// TaskSummary is one task of a Summary.
type TaskSummary struct {
	ID       string       `json:"id"`
	Agent    string       `json:"agent,omitzero"`
	Parent   string       `json:"parent,omitzero"`
	Item     any          `json:"item,omitzero"`
	Status   Status       `json:"status"`
	Attempts int          `json:"attempts"`
	Result   string       `json:"result"`
	Reason   string       `json:"reason,omitzero"`
	Error    string       `json:"error"`
	Untraced []string     `json:"untraced"`
	Model    string       `json:"model,omitzero"`
	From     string       `json:"reused_from,omitzero"`
	Usage    events.Usage `json:"usage"`
}

// Summary describes the run as it stands.
func (s *State) Summary() Summary {
	sum := Summary{
		RunID: s.RunID, Name: s.Plan.File.Name, Status: s.Status, Reason: s.Reason, Error: s.Error, Started: s.Started.UTC(),
		ElapsedS: events.Seconds(s.Active), Usage: s.Usage, Warnings: s.Warnings, Goal: s.Goal,
		Tasks: make([]TaskSummary, 0, len(s.byID)),
	}
	for t := range s.Tasks() {
		sum.Tasks = append(sum.Tasks, t.Summary())
	}
	return sum
}

// Summary describes the task as it stands.
func (t *Task) Summary() TaskSummary {
	sum := TaskSummary{
		ID: t.ID, Agent: t.Agent.ID, Item: t.Item, Status: t.Status, Attempts: t.Attempts, Result: t.Result,
		Reason: t.Reason, Error: t.Error, Untraced: t.Untraced, Model: t.Model, From: t.From, Usage: t.Usage,
	}
	if t.Parent != nil {
		sum.Parent = t.Parent.ID
	}
	return sum
}

// Results joins the results of those tasks that completed, under headings if there are several tasks.
func Results(tasks []*Task) string {
	var parts []string
	for _, t := range tasks {
		if t.Status == Completed && len(tasks) == 1 {
			return t.Result
		} else if t.Status == Completed {
			parts = append(parts, "\n", "# "+t.ID+"\n\n", strings.TrimSuffix(t.Result, "\n"), "\n")
		}
	}
	return strings.Join(parts[min(1, len(parts)):], "")
}
