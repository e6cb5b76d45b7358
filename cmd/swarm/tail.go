package main

import (
	"bufio"
	"fmt"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/live"
	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime/store"
	"swarm/swarm"
)

func tailCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tail [RUN]", Short: "Replay a run's events, and follow them until it ends", Args: cobra.MaximumNArgs(1),
		Example: "  swarm tail\n  swarm tail --json | jq -c 'select(.type == \"tool_call\")'",
	}
	asJSON := jsonFlag(cmd)
	plain := cmd.Flags().Bool("lines", false, "print a line for each event, also on a terminal")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := store.Default().Find(runArg(args))
		if err != nil {
			return err
		}
		dir := store.Default().Dir(id)
		followed := events.Follow(cmd.Context(), dir)
		var ended bool
		if *asJSON || *plain || !live.Usable(os.Stdout) {
			ended, err = tailLines(followed, *asJSON)
		} else {
			ended, err = tailLive(followed, dir)
		}
		switch {
		case err != nil:
			return err
		case cmd.Context().Err() != nil:
			return exitStatus(exitCancelled)
		case !ended:
			return fmt.Errorf("the run is stale: its coordinator is gone. Continue it with: %s", text.Command("resume", id))
		}
		return nil
	}
	return cmd
}

// tailLines prints a line for each event, and reports whether the last was the run's end.
func tailLines(followed iter.Seq2[*events.Event, error], asJSON bool) (ended bool, err error) {
	out, lines := bufio.NewWriterSize(os.Stdout, 64<<10), text.Lines{Detail: true}
	defer out.Flush()
	for e, err := range followed {
		switch {
		case err != nil:
		case e == nil:
			err = out.Flush()
		case asJSON:
			_, err = out.Write(jsonLine(e))
		default:
			_, err = out.WriteString(lines.Line(e))
		}
		if err != nil {
			return false, err
		}
		ended = e != nil && e.Type == events.RunCompleted
	}
	return ended, nil
}

func tailLive(followed iter.Seq2[*events.Event, error], dir string) (ended bool, err error) {
	view := live.Start(os.Stdout, dir)
	err = view.Follow(followed)
	state := view.Close()
	if ended = state.Plan != nil && state.Status != swarm.Running; ended && err == nil {
		fmt.Print(text.Outcome(state))
	}
	return ended, err
}
