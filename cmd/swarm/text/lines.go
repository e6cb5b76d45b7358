package text

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"swarm/events"
	"swarm/swarm"
)

const (
	maxLine = 600
	// shortError is the length below which repeating an error is clearer than referring to it.
	shortError = 80
)

// Lines describes events, one line each. The zero value shows changes of state.
type Lines struct {
	// Detail adds turns, tool calls and heartbeats.
	Detail bool

	said map[string]string // the task that first had each long error
}

// Line is empty for an event that is not shown.
func (l *Lines) Line(e *events.Event) string {
	what := l.change(e)
	if what == "" && l.Detail {
		what = detail(e)
	}
	if what == "" {
		return ""
	}
	who := strings.TrimPrefix(cmp.Or(e.TaskID, "run"), "_")
	return e.Timestamp.Local().Format(time.TimeOnly) + " " + OneLine(who+" "+what, maxLine) + "\n"
}

// cause gives a long error once, however many tasks meet it.
func (l *Lines) cause(e *events.Event) string {
	text := e.Content().Error
	if first, ok := l.said[text]; ok && first != e.TaskID {
		return "as for " + first
	}
	if len(text) > shortError && e.Type == events.TaskFailed {
		if l.said == nil {
			l.said = map[string]string{}
		}
		l.said[text] = e.TaskID
	}
	return text
}

func (l *Lines) change(e *events.Event) string {
	d, body := e.Data, e.Content()
	if d.From != "" && e.Type != events.TaskCompleted && e.Type != events.FiguresTraced {
		return ""
	}
	switch e.Type {
	case events.RunWarning:
		return "warning: " + body.Text
	case events.LoopRound:
		return fmt.Sprintf("begins round %d of the loop with %s", d.Round, d.Name)
	case events.TaskStarted, events.PrefetchStarted:
		if e.Attempt > 1 {
			return fmt.Sprintf("started, attempt %d", e.Attempt)
		}
		return "started"
	case events.TaskCompleted, events.PrefetchCompleted:
		if d.From != "" {
			return "reused from " + d.From
		}
		return "completed"
	case events.FiguresTraced:
		var figures []events.Figure
		if d.Current > 0 && events.Decode(body.Detail, &figures) == nil {
			return "has figures without a source: " + strings.Join(events.UntracedOf(figures), "; ")
		}
	case events.TaskNotReused:
		return "runs again: " + body.Text
	case events.TaskExpanded:
		return fmt.Sprintf("has %d items", d.Total)
	case events.TaskWaiting:
		return "waits for approval: " + Command("approve", e.RunID, e.TaskID)
	case events.TaskStale:
		return "is stale"
	case events.TaskRetry:
		return "will be retried: " + body.Error
	case events.TaskBlocked:
		cause, _, _ := strings.Cut(body.Error, ": ") // the failure had its own line
		return "blocked: " + cause
	case events.TaskFailed, events.TaskSkipped, events.TaskPaused, events.TaskUnserved, events.TaskCancelled, events.TaskApproved:
		return strings.TrimSuffix(strings.TrimPrefix(string(e.Type), "task_")+": "+l.cause(e), ": ")
	case events.ModelFault:
		if d.WaitS > 0 {
			return fmt.Sprintf("waits %s: %s", Duration(swarm.Seconds(d.WaitS)), body.Error)
		}
	}
	return goalChange(e)
}

func detail(e *events.Event) string {
	d, body := e.Data, e.Content()
	if d.From != "" {
		return "" // copied from the run that is reused; nothing was called
	}
	switch e.Type {
	case events.RunStarted:
		return fmt.Sprintf("%s started: %s, %d tasks", e.RunID, d.Name, d.Total)
	case events.RunResumed:
		return "resumed"
	case events.RunCompleted:
		return strings.TrimSuffix(d.Status+": "+body.Error, ": ")
	case events.TaskHeartbeat:
		return fmt.Sprintf("alive: %s %s %s", d.Phase, d.Tool, Duration(swarm.Seconds(d.ElapsedS)))
	case events.ModelTurn:
		return strings.TrimSuffix(fmt.Sprintf("turn by %s, %s: %s", d.Model, Usage(*cmp.Or(d.Usage, &events.Usage{})), OneLine(body.Text, 100)), ": ")
	case events.ToolCall:
		return "calls " + d.Tool
	case events.ToolProgress:
		return fmt.Sprintf("%s: %s %s %s", d.Tool, d.Stage, Progress(d), body.Text)
	case events.ToolResult:
		return fmt.Sprintf("%s: %s", d.Tool, d.Status)
	case events.AgentNote:
		return "is told: " + OneLine(body.Text, 100)
	case events.WorkerText, events.RunHeartbeat, events.DataFetched, events.FiguresTraced, events.GoalUpdated, events.ModelReserved:
		return ""
	}
	return fmt.Sprintf("%s %s %s", e.Type, d.Status, d.Reason)
}

// Progress is "3/10", or empty for a tool that gives no total.
func Progress(d events.Data) string {
	if d.Total == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", d.Current, d.Total)
}
