package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/presets"
	"swarm/cmd/swarm/text"
)

func presetsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "presets", Short: "List the ready-made teams", Args: cobra.NoArgs,
		Example: "  swarm presets\n  swarm run investment-committee --var target=NVDA.US\n  swarm init --from investment-committee",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *asJSON {
			return printJSON(presets.List())
		}
		return buffered(func(w io.Writer) error {
			for _, p := range presets.List() {
				fmt.Fprintf(w, "%s\n  %s\n", text.Safe(p.Name), text.OneLine(p.Description+p.Error, 300))
				for _, v := range p.Variables {
					need := "required"
					if !v.Required || v.Default != nil {
						need = "default: " + strings.Join(v.Default, ",")
					}
					fmt.Fprintln(w, "   ", text.OneLine(fmt.Sprintf("--var %s=… %s (%s)", v.Name, v.Description, need), 300))
				}
			}
			_, err := fmt.Fprintf(w, "\nYour own go in %s\n", presets.UserDir())
			return err
		})
	}
	return cmd
}
