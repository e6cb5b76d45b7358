package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"swarm/swarm"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the task file's JSON Schema, for editors", Args: cobra.NoArgs,
		Example: "  swarm schema > task.schema.json",
		RunE: func(*cobra.Command, []string) error {
			schema, err := swarm.FileSchema()
			if err == nil {
				_, err = fmt.Printf("%s\n", schema)
			}
			return err
		},
	}
}
