package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/yamlfile"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show RUN TASK", Short: "Print a task's result or conversation", Args: cobra.ExactArgs(2),
		Example: "  swarm show latest bull\n  swarm show latest bull --conversation",
	}
	asJSON := jsonFlag(cmd)
	whole := cmd.Flags().BoolP("conversation", "c", false, "print the prompts, turns and tool calls")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		state, err := loadRun(args[0], *whole || *asJSON)
		if err != nil {
			return err
		}
		t := state.Task(args[1])
		if t == nil {
			var ids []string
			for t := range state.Tasks() {
				ids = append(ids, t.ID)
			}
			return runtime.BadInput(fmt.Errorf("run %s has no task named %q%s", state.RunID, args[1], yamlfile.Closest(args[1], ids)))
		}
		steps, err := store.Steps(store.Default().Dir(state.RunID), t)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(struct {
				swarm.TaskSummary
				Files        events.Files   `json:"files"`
				Conversation []events.Event `json:"conversation"`
			}{t.Summary(), t.Files, steps})
		case *whole:
			return buffered(func(w io.Writer) error { return printConversation(w, steps) })
		case t.Status != swarm.Completed:
			return fmt.Errorf("task %s has no result: it is %s\nsee: %s",
				t.ID, strings.TrimSuffix(string(t.Status)+": "+t.Error, ": "), text.Command("show", state.RunID, t.ID, "--conversation"))
		}
		_, err = fmt.Print(resultText(t.Result))
		return err
	}
	return cmd
}

func printConversation(w io.Writer, steps []events.Event) error {
	section := func(title, content string) {
		if content != "" {
			fmt.Fprintf(w, "── %s\n%s\n\n", text.OneLine(title, 100), text.Safe(strings.TrimSpace(content)))
		}
	}
	for i := range steps {
		d, body := steps[i].Data, steps[i].Content()
		switch steps[i].Type {
		case events.TaskStarted:
			section("system", body.System)
			section("user", body.Text)
		case events.ModelTurn:
			section("reasoning", body.Reasoning)
			section(d.Model, body.Text)
			for _, call := range body.Calls {
				section("call "+call.Name, call.Arguments)
			}
		case events.ToolResult:
			section(fmt.Sprintf("result of %s (%s)", d.Tool, swarm.Cite(steps[i].TaskID, d.Call)), body.Text)
		case events.AgentNote:
			section("swarm", body.Text)
		}
	}
	return nil
}
