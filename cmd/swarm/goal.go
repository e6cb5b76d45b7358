package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/goal"
	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
)

// goalFlags are those that every goal command has.
type goalFlags struct {
	session string
	asJSON  bool
}

func goalCommand() *cobra.Command {
	f := &goalFlags{}
	cmd := &cobra.Command{
		Use: "goal", Short: "Set, read and settle research goals", Args: cobra.NoArgs,
		Example: "  swarm goal start \"Decide whether NVDA is fairly priced\" --session nvda\n  swarm run task.yaml --session nvda\n  swarm goal show",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&f.session, "session", "", "the `NAME` that the goal is kept under (default: the latest run's)")
	cmd.PersistentFlags().BoolVar(&f.asJSON, "json", false, "print JSON")
	cmd.AddCommand(
		f.startCommand(), f.showCommand(), f.listCommand(), f.evidenceCommand(), f.waiveCommand(), f.completeCommand(),
		f.statusCommand("pause", events.GoalPaused, "Pause the goal; a run on it starts no more tasks"),
		f.statusCommand("resume", events.GoalActive, "Make the goal active again, and raise its budget"),
		f.statusCommand("cancel", events.GoalCancelled, "Close the goal unmet; a run on it starts no more tasks"),
	)
	return cmd
}

// defaultSession holds a goal that is started before there is any run.
const defaultSession = "default"

// sessionName is --session, or else the latest run's.
func (f *goalFlags) sessionName() (string, error) {
	if f.session != "" {
		return f.session, runtime.BadInput(goal.CheckSession(f.session))
	}
	session, err := store.Default().Session(store.Latest)
	if errors.Is(err, store.ErrNoRun) {
		return defaultSession, nil
	}
	return session, err
}

// withGoal gives work the session's current goal, or else its last.
func (f *goalFlags) withGoal(ctx context.Context, work func(*goal.Ledger, *events.Goal) error) error {
	session, err := f.sessionName()
	if err != nil {
		return err
	}
	none := runtime.BadInput(fmt.Errorf("session %s has no goal; see the others with: swarm goal list", session))
	if !goal.Exists(store.Default().Ledger()) {
		return none
	}
	return withLedger(func(ledger *goal.Ledger) error {
		g, err := ledger.Latest(ctx, session)
		if err != nil {
			return err
		}
		if g == nil {
			return none
		}
		return work(ledger, g)
	})
}

// withLedger takes a refusal for bad input.
func withLedger(work func(*goal.Ledger) error) error {
	ledger, err := store.Default().OpenLedger()
	if err != nil {
		return err
	}
	defer ledger.Close()
	err = work(ledger)
	if refusal, ok := errors.AsType[*goal.Refusal](err); ok && refusal.Kind == goal.StaleGoal {
		return runtime.BadInput(fmt.Errorf("%s: %w", refusal.Kind, err))
	} else if ok {
		return runtime.BadInput(err)
	}
	return err
}

func (f *goalFlags) print(g *events.Goal) error {
	if f.asJSON {
		return printJSON(g)
	}
	err := buffered(func(w io.Writer) error {
		text.Goal(w, g)
		return nil
	})
	if advice := swarm.GoalAdvice(g); advice != "" {
		fmt.Fprint(os.Stderr, "\n", text.Safe(advice), "\n")
	}
	return err
}

func (f *goalFlags) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show [GOAL]", Short: "Show a goal, what is open, and its evidence", Args: cobra.MaximumNArgs(1),
		Example: "  swarm goal show\n  swarm goal show --session nvda --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return f.withGoal(cmd.Context(), func(_ *goal.Ledger, g *events.Goal) error { return f.print(g) })
			}
			goals, err := f.list(cmd.Context())
			if err != nil {
				return err
			}
			for i := range goals {
				if goals[i].ID == args[0] {
					return f.print(&goals[i])
				}
			}
			return runtime.BadInput(fmt.Errorf("no goal has the id %.60q; list them with: swarm goal list", args[0]))
		},
	}
}

func (f *goalFlags) list(ctx context.Context) (goals []events.Goal, err error) {
	if goal.Exists(store.Default().Ledger()) {
		err = withLedger(func(ledger *goal.Ledger) error {
			goals, err = ledger.List(ctx, f.session)
			return err
		})
	}
	return goals, err
}

func (f *goalFlags) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the goals of every session, or of one, newest first", Args: cobra.NoArgs, Example: "  swarm goal list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			goals, err := f.list(cmd.Context())
			if err != nil {
				return err
			}
			if f.asJSON {
				return printJSON(goals)
			}
			return buffered(func(w io.Writer) error {
				table := text.Table(w)
				fmt.Fprintln(table, "GOAL\tSESSION\tSTATUS\tCOVERED\tUPDATED\tOBJECTIVE")
				for _, g := range goals {
					covered, required := g.Coverage()
					fmt.Fprintf(table, "%s\t%s\t%s\t%d/%d\t%s\t%s\n", g.ID, text.Safe(g.Session), g.Status, covered, required,
						g.Updated.Local().Format(time.DateTime), text.OneLine(g.Objective, 60))
				}
				return table.Flush()
			})
		},
	}
}
