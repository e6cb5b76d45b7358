package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"swarm/events"
	"swarm/runtime"
	"swarm/runtime/store"
)

func rmCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rm RUN",
		Short:   "Delete a run that is not live",
		Example: "  swarm rm 20270102-1403",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] == "" { // an unset shell variable must not mean the latest run
				return runtime.BadInput(errors.New("name the run to delete"))
			}
			id, err := store.Default().Find(args[0])
			if err == nil {
				err = store.Default().Remove(id)
			}
			if errors.Is(err, events.ErrLive) {
				return runtime.BadInput(fmt.Errorf("run %s is live; stop it first with: swarm cancel %s", id, id))
			} else if err == nil {
				fmt.Fprintln(os.Stderr, "deleted", id)
			}
			return err
		},
	}
}
