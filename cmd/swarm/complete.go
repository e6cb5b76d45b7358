package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/presets"
	"swarm/runtime/store"
)

// completionFor completes a command's arguments by what its usage line calls them.
func completionFor(cmd *cobra.Command) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var names []string
		directive := cobra.ShellCompDirectiveNoFileComp
		switch words := append(strings.Fields(cmd.Use)[1:], ""); strings.Trim(words[min(len(args), len(words)-1)], "[]") {
		case "RUN":
			names, _ = store.Default().IDs()
			names = append(names, store.Latest)
		case "TASK":
			if state, err := loadRun(args[0], false); err == nil {
				for t := range state.Tasks() {
					names = append(names, t.ID)
				}
			}
		case "FILE|PRESET":
			for _, p := range presets.List() {
				if prefix != "" { // shells offer files only where we offer nothing
					names = append(names, p.Name)
				}
			}
			directive = cobra.ShellCompDirectiveDefault
		}
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), directive
	}
}
