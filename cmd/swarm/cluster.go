package main

import (
	"github.com/spf13/cobra"

	"swarm/runtime"
)

// clusterFlags are those that say where a run's NATS is.
func clusterFlags(cmd *cobra.Command, o *runtime.Options) {
	cmd.Flags().BoolVar(&o.NoLocalWorker, "no-local-worker", false, "leave all work to other workers")
}
