package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime"
	"swarm/swarm/wire"
)

func workersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workers", Short: "List the workers that answer, with their load", Args: cobra.NoArgs,
		Example: "  swarm workers --nats nats://10.0.0.1:4222",
	}
	var o runtime.Options
	run, asJSON := fleetFlags(cmd, &o), jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		link, err := runtime.Dial(*run, o)
		if err != nil {
			return runtime.BadInput(err)
		}
		defer link.NC.Close()
		present, err := link.Roll()
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(present)
		case len(present) == 0:
			fmt.Fprintln(os.Stderr, "no worker answers; start one with: swarm worker")
			return nil
		}
		return buffered(func(w io.Writer) error {
			table := text.Table(w)
			fmt.Fprintln(table, "WORKER\tPOOL\tBUSY\tSERVED\tUP\tSTATE")
			for _, p := range present {
				fmt.Fprintf(table, "%s\t%s\t%d/%d\t%d\t%s\t%s\n", text.OneLine(p.ID, 64), text.OneLine(p.Pool, 64),
					p.Busy, p.Slots, p.Served, text.Duration(max(time.Since(p.Started), 0)), text.OneLine(workerState(p), 100))
			}
			return table.Flush()
		})
	}
	return cmd
}

func workerState(p wire.Presence) string {
	switch {
	case p.Protocol != wire.Protocol:
		return fmt.Sprintf("speaks protocol %d, and this swarm %d", p.Protocol, wire.Protocol)
	case p.Draining:
		return "draining"
	case p.OnlyRun != "":
		return "serves only run " + p.OnlyRun
	}
	return "serving"
}
