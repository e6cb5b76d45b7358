// Package goals has the four goal tools. They decide nothing: the coordinator,
// which holds the ledger, serves each call.
package goals

import (
	"context"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
	"swarm/worker/tool"
)

// Tools lists the package's tools.
func Tools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(swarm.StartGoalTool, "Start a research goal, where there is none, for work that takes several steps and must rest on evidence. "+
			"Give 3 to 5 criteria. Do not start one for a one-shot question. Research only: a goal to place an order is refused.",
			tool.Ordered, forward[wire.StartGoal](swarm.StartGoalTool)),
		tool.New(swarm.GetGoalTool, "Show the research goal as it stands: its criteria, what each still lacks, and its evidence, newest first.",
			tool.Ordered, get),
		tool.New(swarm.AddEvidenceTool, "Record a finding for one criterion of the goal. It is verified only if it cites a source and every figure in its text has one. "+
			"A source is the result of a data, document, web or shell call (tool_call_id), the market snapshot (tool_call_id \"prefetch\"), "+
			"or a file that such a call produced (artifact_path). What you wrote yourself verifies nothing.",
			tool.Ordered, forward[wire.AddEvidence](swarm.AddEvidenceTool)),
		tool.New(swarm.UpdateGoalTool, "Complete the goal, with an audit row for each required criterion, which needs verified, fresh evidence. "+
			"If you cannot go on, do not stop quietly: set blocked or waiting_user, and say why in recap.",
			tool.Ordered, forward[wire.UpdateGoal](swarm.UpdateGoalTool)),
	}
}

func ask[In any](ctx context.Context, env *tool.Env, name string, in In) (answer wire.GoalAnswer, err error) {
	if err = env.Ask(ctx, name, wire.GoalCall[In]{Number: tool.CallOf(ctx).Number, Args: in}, &answer); err == nil && answer.Refusal != "" {
		err = tool.Errorf(answer.Refusal, "%s", answer.Error)
	}
	return answer, err
}

func forward[In any](name string) func(context.Context, *tool.Env, In) (any, error) {
	return func(ctx context.Context, env *tool.Env, in In) (any, error) {
		answer, err := ask(ctx, env, name, in)
		return answer.Value, err
	}
}

type getInput struct {
	wire.GoalRef
	tool.Offset
}

func get(ctx context.Context, env *tool.Env, in getInput) (any, error) {
	answer, err := ask(ctx, env, swarm.GetGoalTool, in.GoalRef)
	if err != nil {
		return nil, err
	}
	var fields tool.Fields
	if err := events.Decode(answer.Value, &fields); err != nil {
		return nil, err
	}
	return tool.PageList(fields, "recent_evidence", answer.Evidence, in.Offset.Offset, tool.Room)
}
