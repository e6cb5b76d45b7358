package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/goal"
	"swarm/runtime"
	"swarm/swarm"
)

// goalBudgetFlags returns a function that reads them.
func goalBudgetFlags(cmd *cobra.Command) func() (events.Effort, error) {
	tokens := cmd.Flags().Int64("budget-tokens", 0, "cap the goal at `N` tokens across its runs")
	turns := cmd.Flags().Int64("budget-turns", 0, "cap the goal at `N` model turns across its runs")
	long := cmd.Flags().Duration("budget-time", 0, "cap the goal at this `long` across its runs")
	return func() (events.Effort, error) {
		b := events.Effort{Tokens: *tokens, Turns: *turns, Seconds: long.Seconds()}
		return b, checkPositive(cmd, map[string]float64{"budget-tokens": float64(b.Tokens), "budget-turns": float64(b.Turns), "budget-time": b.Seconds})
	}
}

func (f *goalFlags) startCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "start OBJECTIVE", Short: "Set a session's goal, in place of its current one", Args: cobra.ExactArgs(1),
		Example: "  swarm goal start \"Decide whether NVDA is fairly priced\" --session nvda \\\n    --criterion \"State the thesis\" --criterion \"Use recent prices\" --max-age-days 2=7",
	}
	criteria := cmd.Flags().StringArray("criterion", nil, "something that evidence must show (repeatable; default: three general ones)")
	ages := cmd.Flags().StringToInt("max-age-days", nil, "criterion N counts only data at most DAYS old, written `N=DAYS`")
	tier := cmd.Flags().String("risk-tier", "", "research_general (the default), market_specific_short_term or personalized_advice_or_position_sizing")
	budget := goalBudgetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		spec := goal.Spec{Objective: args[0], Criteria: goal.Required(*criteria...), RiskTier: *tier}
		if spec.Budget, err = budget(); err != nil {
			return err
		}
		for key, days := range *ages {
			n, _ := strconv.Atoi(key)
			if n < 1 || n > len(spec.Criteria) {
				return runtime.BadInput(fmt.Errorf("--max-age-days: there is no --criterion number %.20q", key))
			}
			spec.Criteria[n-1].MaxAgeDays = days
		}
		return f.start(cmd.Context(), spec)
	}
	return cmd
}

func (f *goalFlags) start(ctx context.Context, spec goal.Spec) error {
	session, err := f.sessionName()
	if err != nil {
		return err
	}
	return withLedger(func(ledger *goal.Ledger) error {
		old, err := ledger.Latest(ctx, session)
		if err != nil {
			return err
		}
		ref := goal.Ref{Session: session}
		if old != nil && !old.Closed() {
			ref.ID = old.ID
		}
		g, err := ledger.Start(ctx, goal.Person(), ref, spec)
		if err != nil {
			return err
		}
		if ref.ID != "" {
			fmt.Fprintln(os.Stderr, ref.ID, "is superseded")
		}
		if f.asJSON {
			return printJSON(g)
		}
		text.Goal(os.Stdout, g)
		fmt.Fprintln(os.Stderr, "\nnext: swarm run task.yaml", text.Safe(swarm.SessionFlag(g)))
		return nil
	})
}

// criterionArg reads an index from 1, or an id.
func criterionArg(arg string) goal.Which {
	if index, err := strconv.Atoi(arg); err == nil && index != 0 {
		return goal.Which{Index: index}
	}
	return goal.Which{ID: arg}
}

// changeCommand makes a command that changes the session's current goal, and prints it.
func (f *goalFlags) changeCommand(cmd *cobra.Command, change func(context.Context, *goal.Ledger, *events.Goal, goal.Ref, []string) (*events.Goal, error)) *cobra.Command {
	expected := cmd.Flags().String("goal", "", "refuse unless the session's current goal has this `ID`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return f.withGoal(cmd.Context(), func(ledger *goal.Ledger, g *events.Goal) error {
			g, err := change(cmd.Context(), ledger, g, goal.Ref{Session: g.Session, ID: cmp.Or(*expected, g.ID)}, args)
			if err != nil {
				return err
			}
			return f.print(g)
		})
	}
	return cmd
}

func (f *goalFlags) evidenceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "evidence TEXT", Short: "Add evidence; with a file, it is verified on your word", Args: cobra.ExactArgs(1),
		Example: "  swarm goal evidence \"The 10-K gives the segment margins\" --criterion 2 --file 10k.pdf --as-of 2024-02-21",
	}
	var found events.Finding
	flags := cmd.Flags()
	criterion := flags.String("criterion", "", "the criterion that it bears on: its number `N`, or its id")
	flags.StringVar(&found.ArtifactPath, "file", "", "the `PATH` of the file that shows it; a copy is kept")
	flags.StringVar(&found.ArtifactHash, "sha256", "", "the `HASH` that the file must have")
	flags.StringVar(&found.DataAsOf, "as-of", "", "the `date` of the data (YYYY-MM-DD)")
	flags.StringSliceVar(&found.Symbols, "symbol", nil, "a symbol that it is about (repeatable)")
	flags.StringVar(&found.Provider, "provider", "", "who published the source")
	flags.StringVar(&found.SourceType, "source-type", "", "what kind of source it is")
	flags.StringVar(&found.SourceURI, "uri", "", "where the source is")
	flags.StringVar(&found.Benchmark, "benchmark", "", "what it is compared with")
	flags.StringVar(&found.Timeframe, "timeframe", "", "the period that it covers")
	flags.StringVar(&found.Method, "method", "", "how it was worked out")
	flags.StringVar(&found.Confidence, "confidence", "", "low, medium or high")
	flags.StringVar(&found.Caveat, "caveat", "", "what weakens it")
	return f.changeCommand(cmd, func(ctx context.Context, ledger *goal.Ledger, _ *events.Goal, ref goal.Ref, args []string) (*events.Goal, error) {
		found.Text = args[0]
		g, row, err := ledger.AddEvidence(ctx, goal.Person(), ref, criterionArg(*criterion), found)
		if err != nil {
			return nil, err
		}
		if why := goal.Shortfall(g, row); why != "" {
			fmt.Fprintf(os.Stderr, "%s is stored, but covers nothing, because %s\n", row.ID, text.Safe(why))
		}
		return g, nil
	})
}

func (f *goalFlags) waiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "waive CRITERION", Short: "Accept a criterion, by number or id, as not applicable", Args: cobra.ExactArgs(1),
		Example: "  swarm goal waive 3 --note \"The company has no listed peers\"",
	}
	note := cmd.Flags().String("note", "", "why it does not apply (required)")
	return f.changeCommand(cmd, func(ctx context.Context, ledger *goal.Ledger, _ *events.Goal, ref goal.Ref, args []string) (*events.Goal, error) {
		if *note == "" {
			return nil, runtime.BadInput(errors.New("say why the criterion does not apply, with --note"))
		}
		return ledger.Waive(ctx, ref, criterionArg(args[0]), *note)
	})
}

func (f *goalFlags) completeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "complete", Short: "Complete a goal whose required criteria are all covered or waived", Args: cobra.NoArgs, Example: "  swarm goal complete",
	}
	note := cmd.Flags().String("note", "", "a recap to keep with it")
	return f.changeCommand(cmd, func(ctx context.Context, ledger *goal.Ledger, g *events.Goal, ref goal.Ref, _ []string) (*events.Goal, error) {
		return ledger.Update(ctx, goal.Person(), ref, goal.Accept(g, *note))
	})
}

func (f *goalFlags) statusCommand(name, status, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, Example: "  swarm goal " + name + " --session nvda"}
	note := cmd.Flags().String("note", "", "why")
	budget := func() (events.Effort, error) { return events.Effort{}, nil }
	if status == events.GoalActive {
		budget = goalBudgetFlags(cmd)
	}
	return f.changeCommand(cmd, func(ctx context.Context, ledger *goal.Ledger, _ *events.Goal, ref goal.Ref, _ []string) (*events.Goal, error) {
		caps, err := budget()
		if err != nil {
			return nil, err
		}
		return ledger.Update(ctx, goal.Person(), ref, goal.Update{Status: status, Recap: *note, Budget: caps})
	})
}
