package main

import (
	"context"

	"github.com/spf13/cobra"

	"swarm/runtime"
	"swarm/swarm"
)

func runCommand() *cobra.Command {
	var req runtime.Request
	var o runtime.Options
	cmd := &cobra.Command{
		Use:   "run FILE|PRESET",
		Short: "Run a task file or a preset",
		Long: `Run a task file or a preset. Results go to stdout and all else to stderr.
Exit status: 0 completed, 1 failed, 2 bad input, 3 paused, 130 cancelled.`,
		Example: `  swarm run task.yaml --var target=NVDA.US --model openai/gpt-5
  swarm run task.yaml --as-of 2024-06-28 --budget-usd 2.50
  swarm run task.yaml --reuse latest --redo decide`,
		Args: cobra.ExactArgs(1),
	}
	fileFlags(cmd, &req)
	budgetFlags(cmd, &req.Budget)
	flags, asJSON := cmd.Flags(), jsonFlag(cmd)
	flags.IntVar(&req.Concurrency, "concurrency", 0, "run up to `N` tasks at once")
	flags.StringVar(&req.Reuse, "reuse", "", "take over the unchanged tasks of this `RUN`")
	flags.StringArrayVar(&req.Redo, "redo", nil, "with --reuse, run this `TASK` even if unchanged (repeatable)")
	flags.StringArrayVar(&req.Inputs, "input", nil, "let agents read this `PATH` (repeatable)")
	flags.StringVar(&req.Session, "session", "", "share a goal with the other runs of this `NAME`")
	flags.BoolVar(&req.NoVarFiles, "by-assistant", false, "take only a preset, and no @file")
	_ = flags.MarkHidden("by-assistant") // swarm mcp passes it
	clusterFlags(cmd, &o)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkLimits(cmd, req.Budget, req.Concurrency); err != nil {
			return err
		}
		if err := locate(&req, args[0]); err != nil {
			return err
		}
		return attend(cmd.Context(), o, *asJSON, func(ctx context.Context, o runtime.Options) (*swarm.State, error) {
			return runtime.Run(ctx, req, o)
		})
	}
	return cmd
}
