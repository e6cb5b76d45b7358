package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime"
	"swarm/swarm/wire"
)

func cancelCommand() *cobra.Command {
	var o runtime.Options
	cmd := &cobra.Command{
		Use:     "cancel [RUN]",
		Short:   "Stop a run; it can be resumed",
		Example: "  swarm cancel",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := runtime.Control(cmd.Context(), runArg(args), wire.Control{Action: wire.Cancel}, o)
			if err == nil {
				fmt.Fprintln(os.Stderr, "cancelled")
			}
			return err
		},
	}
	natsFlag(cmd, &o.NATS, findOnCluster)
	return cmd
}

func approveCommand() *cobra.Command {
	return decideCommand(wire.Approve, "approved", "Let a waiting task start", "words for the agent")
}

func rejectCommand() *cobra.Command {
	return decideCommand(wire.Reject, "rejected", "Fail a waiting task without running it", "why")
}

func decideCommand(action, done, short, noteHelp string) *cobra.Command {
	cmd := &cobra.Command{
		Use: action + " RUN TASK", Short: short, Args: cobra.ExactArgs(2),
		Example: fmt.Sprintf("  swarm %s latest deep-dive --note \"US listings only\"", action),
	}
	var o runtime.Options
	natsFlag(cmd, &o.NATS, findOnCluster)
	note := cmd.Flags().String("note", "", noteHelp)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		live, err := runtime.Control(cmd.Context(), args[0], wire.Control{Action: action, Task: args[1], Note: *note}, o)
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, done)
		if !live {
			fmt.Fprintln(os.Stderr, "next:", text.Command("resume", args[0]))
		}
		return nil
	}
	return cmd
}
