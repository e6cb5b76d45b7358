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
// There is no conversation, so the steps do not go through record.
func (a *attempt) command(ctx context.Context) (string, error) {
	step := events.Event{Type: events.ToolCall, Data: events.Data{Tool: commandTool, Call: 1}}
	if steps := a.given.Steps; len(steps) > 0 && steps[len(steps)-1].Type == events.ToolCall {
		if !a.worker.Tools.Shell.Contained() {
			return "", endf(swarm.ReasonRefused, "the command was interrupted, and has not been repeated: it can act outside its folder, "+
				"and what it did there is unknown. Check that; swarm resume then runs it again")
		}
		step.Type, step.Data.Status, step.Body = events.ToolResult, statusError, &events.Body{Text: "The command was interrupted."}
		a.unsent = append(a.unsent, step)
		return "", endf(swarm.ReasonInterrupted, "the command was interrupted; it can change only its own files, which were rolled back")
	}
	step.Body = &events.Body{Calls: []events.Call{{ID: commandTool, Name: commandTool, Arguments: string(events.Encode(a.given.Command.Values))}}}
	a.unsent = append(a.unsent, step)
	if err := a.flush(ctx, nil); err != nil {
		return "", err
	}
	result, err := a.worker.Tools.Shell.Task(ctx, a.env, a.given.Command, maxResultBytes)
	if _, failed := errors.AsType[shell.Failure](err); failed {
		return "", endf(swarm.ReasonRefused, "%w", err)
	}
	if err != nil || a.given.Schema == nil {
		return result, err
	}
	if result, err = a.validJSON(result); err != nil {
		return "", endf(swarm.ReasonRefused, "the command's stdout does not satisfy output_schema: %.1000s", err)
	}
	return result, nil
}
