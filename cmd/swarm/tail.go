package main

import (
	"bufio"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime/store"
)

func tailCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tail [RUN]", Short: "Replay a run's events, and follow them until it ends", Args: cobra.MaximumNArgs(1),
		Example: "  swarm tail\n  swarm tail --json | jq -c 'select(.type == \"tool_call\")'",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := store.Default().Find(runArg(args))
		if err != nil {
			return err
		}
		out, lines := bufio.NewWriterSize(os.Stdout, 64<<10), text.Lines{Detail: true}
		defer out.Flush()
		var last events.Type
		for e, err := range events.Follow(cmd.Context(), store.Default().Dir(id)) {
			switch {
			case err != nil:
			case e == nil:
				err = out.Flush()
			case *asJSON:
				last = e.Type
				_, err = out.Write(jsonLine(e))
			default:
				last = e.Type
				_, err = out.WriteString(lines.Line(e))
			}
			if err != nil {
				return err
			}
		}
		if cmd.Context().Err() != nil {
			return exitStatus(exitCancelled)
		}
		if last != events.RunCompleted {
			return fmt.Errorf("the run is stale: its coordinator is gone. Continue it with: swarm resume %s", id)
		}
		return nil
	}
	return cmd
}
