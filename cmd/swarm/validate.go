package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime"
	"swarm/swarm"
)

func validateCommand() *cobra.Command {
	var req runtime.Request
	cmd := &cobra.Command{
		Use: "validate FILE|PRESET", Short: "Check a task file; needs no model and no values", Args: cobra.ExactArgs(1),
		Example: "  swarm validate task.yaml",
	}
	fileFlags(cmd, &req)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := checkFile(cmd.Context(), req, args[0], runtime.Options{})
		if err == nil {
			fmt.Printf("%s is valid\n", text.Safe(args[0]))
		}
		return err
	}
	return cmd
}

// checkFile makes a plan and prints its warnings.
func checkFile(ctx context.Context, req runtime.Request, file string, o runtime.Options) (*swarm.Plan, error) {
	if err := locate(&req, file); err != nil {
		return nil, err
	}
	plan, err := runtime.Check(ctx, req, o)
	if err != nil {
		return nil, err
	}
	for _, warning := range plan.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", text.Safe(warning))
	}
	return plan, nil
}
