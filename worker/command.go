package worker

import (
	"context"
	"errors"

	"swarm/events"
	"swarm/swarm"
	"swarm/worker/shell"
)

// commandTool is the name under which a command task's one call is logged.
const commandTool = "command"

// canCommand says why this machine cannot run a command task.
func (k *Kit) canCommand() error { return k.Tools.Shell.Check() }

// command runs a task without a model and returns its stdout. The start is
// journaled first, so that a later attempt knows that the command may have run.
func (a *attempt) command(ctx context.Context) (string, error) {
	sh := a.worker.Tools.Shell
	if steps := a.given.Steps; len(steps) > 0 && steps[len(steps)-1].Type == events.ToolCall {
		if !sh.Contained() {
			return "", endf(swarm.ReasonRefused, "the command was interrupted, and has not been repeated: it can act outside its folder, "+
				"and what it did there is unknown. Check that; swarm resume then runs it again")
		}
		a.commandStep(events.ToolResult, statusError, events.Body{Text: "The command was interrupted."})
		return "", endf(swarm.ReasonInterrupted, "the command was interrupted; it can change only its own files, which were rolled back")
	}
	a.commandStep(events.ToolCall, "", events.Body{Calls: []events.Call{{ID: commandTool, Name: commandTool, Arguments: string(events.Encode(a.given.Command.Values))}}})
	if err := a.flush(ctx, nil); err != nil {
		return "", err
	}
	result, err := sh.Task(ctx, a.env, a.given.Command, maxResultBytes)
	if _, failed := errors.AsType[shell.Failure](err); failed {
		a.commandStep(events.ToolResult, statusError, events.Body{Text: err.Error()})
		return "", endf(swarm.ReasonRefused, "%w", err)
	} else if err != nil {
		return "", err
	}
	a.commandStep(events.ToolResult, statusOK, events.Body{Text: "The command exited with status 0."})
	if a.given.Schema == nil {
		return result, nil
	}
	if result, err = a.validJSON(result); err != nil {
		return "", endf(swarm.ReasonRefused, "the command's stdout does not satisfy output_schema: %.1000s", err)
	}
	return result, nil
}

// commandStep is record for a task that has no conversation.
func (a *attempt) commandStep(kind events.Type, status string, body events.Body) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unsent = append(a.unsent, a.pulse.Rest()...)
	a.unsent = append(a.unsent, events.Event{Type: kind, Data: events.Data{Tool: commandTool, Call: 1, Status: status}, Body: &body})
}
