package main

import (
	"context"

	"github.com/spf13/cobra"

	"swarm/runtime"
	"swarm/swarm"
)

func resumeCommand() *cobra.Command {
	var budget swarm.Budget
	var o runtime.Options
	cmd := &cobra.Command{
		Use:     "resume [RUN]",
		Short:   "Continue a run after a crash, a cancellation, a failure or a pause",
		Example: "  swarm resume\n  swarm resume 20270102 --budget-tokens 900000",
		Args:    cobra.MaximumNArgs(1),
	}
	budgetFlags(cmd, &budget)
	clusterFlags(cmd, &o)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkLimits(cmd, budget, 0); err != nil {
			return err
		}
		return attend(cmd.Context(), o, *asJSON, func(ctx context.Context, o runtime.Options) (*swarm.State, error) {
			return runtime.Resume(ctx, runArg(args), budget, o)
		})
	}
	return cmd
}
