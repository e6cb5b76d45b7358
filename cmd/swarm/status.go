package main

import (
	"io"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [RUN]", Short: "Show how a run and its tasks stand", Args: cobra.MaximumNArgs(1),
		Example: "  swarm status\n  swarm status --json | jq -r '.tasks[] | select(.status == \"failed\") | .error'",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		state, err := loadRun(runArg(args), false)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(state.Summary())
		}
		return buffered(func(w io.Writer) error { return text.Status(w, state) })
	}
	return cmd
}
