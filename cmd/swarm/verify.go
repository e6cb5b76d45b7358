package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/runtime/audit"
	"swarm/runtime/store"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify [RUN]", Short: "Check a run's hashes again, and show where each figure came from", Args: cobra.MaximumNArgs(1),
		Long: "Check every blob, artifact and piece of evidence against its hash, and trace each figure again, from the run's folder alone.\n" +
			"Exits 1 if anything differs from what the run recorded. A figure that the run itself flagged is no mismatch,\n" +
			"nor is one that an earlier version traced by other rules.",
		Example: "  swarm verify\n  swarm verify --json | jq '.tasks[].untraced'",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		id, err := store.Default().Find(runArg(args))
		if err != nil {
			return err
		}
		report := audit.Verify(store.Default().Dir(id))
		if *asJSON {
			err = printJSON(report)
		} else {
			err = buffered(func(w io.Writer) error { return printVerified(w, report) })
		}
		if err == nil && !report.OK {
			return exitStatus(exitFailed)
		}
		return err
	}
	return cmd
}

func printVerified(w io.Writer, r *audit.Report) error {
	const width = 300
	figures, untraced := 0, 0
	for _, t := range r.Tasks {
		fmt.Fprintln(w, t.ID)
		table := text.Table(w)
		for _, f := range t.Figures {
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", text.OneLine(f.Text, width), f.Status, text.OneLine(f.Source, width), text.OneLine(f.Excerpt, width))
		}
		if err := table.Flush(); err != nil {
			return err
		}
		fmt.Fprintln(w)
		figures, untraced = figures+len(t.Figures), untraced+len(t.Untraced)
	}
	for _, m := range r.Mismatches {
		fmt.Fprintln(w, "mismatch:", text.OneLine(m, 2*width))
	}
	for _, change := range r.RuleChanges {
		fmt.Fprintln(w, "under today's rules:", text.OneLine(change, 2*width))
	}
	verdict := "all is as the run recorded it"
	if len(r.RuleChanges) > 0 {
		verdict = "it is intact, but another version of swarm traced it, by other rules"
	}
	if !r.OK {
		verdict = "it does not match its record"
	}
	_, err := fmt.Fprintf(w, "run %s: %s (blobs: %d, artifacts: %d, evidence: %d, figures: %d, untraced: %d)\n",
		text.OneLine(r.RunID, width), verdict, r.Blobs, r.Artifacts, r.Evidence, figures, untraced)
	return err
}
