package main

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"swarm/cmd/swarm/assistant"
	"swarm/runtime/store"
	"swarm/swarm"
)

func mcpCommand() *cobra.Command {
	var budget swarm.Budget
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve presets, runs and goals to an assistant, over MCP on stdio", Args: cobra.NoArgs,
		Long:    "Serve presets, runs and goals to an assistant, over MCP on stdio.\nThe flags apply to each run that it starts; it cannot change them.",
		Example: "  swarm mcp --model openai/gpt-5 --budget-usd 2",
	}
	budgetFlags(cmd, &budget)
	cmd.Flags().String("model", "", "`provider/name` for agents that name no model")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkLimits(cmd, budget, 0); err != nil {
			return err
		}
		var flags []string
		cmd.Flags().Visit(func(f *pflag.Flag) { flags = append(flags, fmt.Sprintf("--%s=%s", f.Name, f.Value)) })
		return assistant.New(version(), store.Default(), flags).Run(cmd.Context(), &mcp.StdioTransport{})
	}
	return cmd
}
