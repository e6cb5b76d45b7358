package swarm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"swarm/events"
)

// Status is the state of a task or of a run.
type Status string

// The states. Paused and Stale are a run's alone, and Stale is never logged:
// a reader infers it from a running log without a writer.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
	Blocked   Status = "blocked"
	Skipped   Status = "skipped"
	Cancelled Status = "cancelled"
	Paused    Status = "paused"
	Stale     Status = "stale"
)

// Ended reports whether dependants need wait no longer.
func (s Status) Ended() bool { return s == Completed || s == Skipped || s.Bad() }

// Bad reports whether dependants cannot run.
func (s Status) Bad() bool { return s == Failed || s == Blocked }

// PrefetchID is the id of the job that fetches the market snapshot. No task can have it.
const PrefetchID = "_prefetch"

// Task is one node of a run: a task of the file, a round of one (ID.r2), or an
// item of one (ID.7). A task with Children does no work itself.
type Task struct {
	ID    string
	Def   *TaskDef
	Agent *Agent // never nil; without an ID for a command and the prefetch

	Status   Status
	Attempts int
	Reason   string // code for why it failed, waits or was retried
	Error    string // the same in words
	Result   string
	Files    events.Files    // as of the last step
	Figures  []events.Figure // of the result
	Untraced []string        // the text of those without a source
	Usage    events.Usage
	From     string // the run it was taken over from
	Approved bool
	Note     string // the approver's

	Worker, Model        string
	Started, Ended, Seen time.Time
	Activity             events.Data // the latest heartbeat or tool progress
	Line                 string      // the end of the text being streamed

	// Steps is the current conversation, from the task_started that holds its
	// prompt. Bodies may be references.
	Steps []events.Event
	// History is every attempt, in a State with KeepSteps.
	History []Span

	Deps     []*Task
	Parent   *Task
	Children []*Task
	Round    int // from 1, in a loop
	Index    int // from 1, for an item
	Item     any

	logged      []int64 // stands for Steps, in a State with OnlyToolSteps
	loop        *loop
	dependants  []*Task
	openDeps    int
	cause       *Task // a dependency that ended badly
	expanded    bool
	spoiled     bool             // Steps must not be continued
	unshown     []string         // dependencies that a batch's items are not shown
	origins     map[string]*Task // see origin; made on first use
	openItems   int
	failedItems int
	failures    int       // attempts that count against max_retries
	stales      int       // stale verdicts since the last step
	unfits      int       // workers that handed it on since then
	call        *openCall // under a budget
	rank        int       // tasks on the longest path from here
	order       int
	queued      bool // the scheduler's own mark; not part of the fold
}

// Record is a task's conversation as it stood. Any goroutine may use it.
type Record struct {
	Steps  []events.Event
	Logged []int64 // in place of Steps, the seqs of its start, calls and results
}

// Record is the zero Record for a task that has not begun.
func (t *Task) Record() Record { return Record{slices.Clip(t.Steps), t.logged} }

// Start is the seq of the event that holds the prompt, or 0.
func (r Record) Start() int64 {
	switch {
	case len(r.Steps) > 0:
		return r.Steps[0].Seq
	case len(r.Logged) > 0:
		return r.Logged[0]
	}
	return 0
}

// IsItem reports whether t is one item of a for_each.
func (t *Task) IsItem() bool { return t.Index > 0 }

// IsBatch reports whether t stands for the items of a for_each.
func (t *Task) IsBatch() bool { return t.Def.ForEach != "" && !t.IsItem() && !t.IsLooped() }

// IsLooped reports whether t stands for its rounds.
func (t *Task) IsLooped() bool { return t.loop != nil && t.Round == 0 }

// Output is the result as expressions see it: parsed where there is a schema,
// a list for a batch, and nil unless the task completed.
func (t *Task) Output() any {
	switch {
	case t.Status != Completed:
		return nil
	case t.IsLooped():
		return t.lastRound().Output()
	case t.IsBatch():
		outputs := make([]any, len(t.Children))
		for i, item := range t.Children {
			outputs[i] = item.Output()
		}
		return outputs
	}
	var value any
	if t.Def.OutputSchema == nil || events.Decode([]byte(t.Result), &value) != nil {
		return strings.TrimSpace(t.Result)
	}
	return value
}

// lastRound is the latest round that completed, or nil.
func (t *Task) lastRound() *Task {
	for _, round := range slices.Backward(t.Children) {
		if round.Status == Completed {
			return round
		}
	}
	return nil
}

// Leaves lists the tasks that do t's work, in order: t itself, or its rounds and items.
func (t *Task) Leaves() []*Task {
	if !t.IsLooped() && !t.expanded {
		return []*Task{t}
	}
	var leaves []*Task
	for _, child := range t.Children {
		leaves = append(leaves, child.Leaves()...)
	}
	return leaves
}

// batchResult joins the items' results. With a schema it is a JSON array in
// item order, where a failed item is null.
func (t *Task) batchResult() string {
	if t.Def.OutputSchema != nil {
		parts := make([]string, len(t.Children))
		for i, item := range t.Children {
			parts[i] = "null"
			if item.Status == Completed {
				parts[i] = item.Result
			}
		}
		return "[" + strings.Join(parts, ",\n") + "]"
	}
	var out strings.Builder
	size := 0
	for _, item := range t.Children {
		size += len(item.Result) + len("## 50000\n\n\n\n")
	}
	out.Grow(size) // growing step by step would leave four times as much behind
	for _, item := range t.Children {
		fmt.Fprintf(&out, "## %.200s\n\n%s\n\n", Text(item.Item), strings.TrimSpace(item.told()))
	}
	return strings.TrimSpace(out.String())
}

// told is what a dependant reads: the result, or why there is none.
func (t *Task) told() string {
	switch t.Status {
	case Completed:
		return t.Result
	case Skipped:
		return "SKIPPED, so there is no result: " + t.Error
	}
	return "FAILED, so there is no result: " + t.Error
}
