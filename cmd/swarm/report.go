package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/report"
	"swarm/runtime"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report [RUN]", Short: "Write a run's result, sources, goal audit, timeline and cost as one page", Args: cobra.MaximumNArgs(1),
		Example: "  swarm report -o report.html\n  swarm report 20270102 --format md",
	}
	output := cmd.Flags().StringP("output", "o", "", "write to this `FILE` in place of stdout")
	format := cmd.Flags().String("format", "", "html or md (default: md for a FILE that ends in .md, else html)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch ext := strings.ToLower(filepath.Ext(*output)); {
		case ext == ".pdf" || ext == ".docx":
			return runtime.BadInput(fmt.Errorf("a report is HTML or Markdown, and would not open as %s; for a PDF, print the HTML from a browser", ext))
		case *format == report.HTML || *format == report.Markdown:
		case *format != "":
			return runtime.BadInput(fmt.Errorf("--format is html or md, not %.40q", *format))
		case ext == ".md":
			*format = report.Markdown
		default:
			*format = report.HTML
		}
		state, err := loadRun(runArg(args), true)
		if err != nil {
			return err
		}
		if *output == "" || *output == "-" {
			return report.Write(os.Stdout, state, *format)
		}
		var page bytes.Buffer
		if err := report.Write(&page, state, *format); err != nil {
			return err
		}
		return os.WriteFile(*output, page.Bytes(), 0o666)
	}
	return cmd
}
