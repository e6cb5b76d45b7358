package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime/store"
)

func lsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ls", Short: "List runs, newest first", Example: "  swarm ls", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	show := func(entries []store.Entry) error {
		if *asJSON {
			return printJSON(entries)
		}
		return buffered(func(w io.Writer) error {
			table := text.Table(w)
			fmt.Fprintln(table, "RUN\tSTATUS\tSTARTED\tTASKS\tUSED\tNAME")
			for _, e := range entries {
				tasks, used := fmt.Sprint(e.Tasks), "-"
				if e.Done != nil && e.Usage != nil {
					tasks, used = fmt.Sprintf("%d/%d", *e.Done, e.Tasks), text.Usage(*e.Usage)
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", e.RunID, e.Status, e.Started.Local().Format(time.DateTime), tasks, used, text.OneLine(e.Name+e.Error, 60))
			}
			return table.Flush()
		})
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		entries, err := store.Default().List()
		if err != nil {
			return err
		}
		return show(entries)
	}
	return listsCluster(cmd, show)
}
