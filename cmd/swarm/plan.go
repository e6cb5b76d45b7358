package main

import (
	"io"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime"
	"swarm/swarm"
)

func planCommand() *cobra.Command {
	var req runtime.Request
	cmd := &cobra.Command{
		Use: "plan FILE|PRESET", Short: "Show the graph, the critical path and the most it can cost", Args: cobra.ExactArgs(1),
		Example: "  swarm plan task.yaml --model openai/gpt-5\n  swarm plan task.yaml --mermaid",
	}
	fileFlags(cmd, &req)
	mermaid := cmd.Flags().Bool("mermaid", false, "print the graph as a Mermaid flowchart")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var o runtime.Options
		kit, err := o.Kit()
		if err != nil {
			return err
		}
		defer kit.Close()
		plan, err := checkFile(cmd.Context(), req, args[0], o)
		if err != nil {
			return err
		}
		state := swarm.NewState(plan)
		return buffered(func(w io.Writer) error {
			if *mermaid {
				text.Mermaid(w, state)
				return nil
			}
			return text.Plan(w, state, state.WorstCase(kit.Models.Facts))
		})
	}
	return cmd
}
