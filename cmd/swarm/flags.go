package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
)

// varsFlag collects --var name=value.
type varsFlag map[string]string

func (v varsFlag) String() string { return "" }
func (v varsFlag) Type() string   { return "name=value" }

func (v varsFlag) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if _, twice := v[name]; twice {
		return fmt.Errorf("%s is given twice; a list is written %s=A,B", name, name)
	}
	if !ok {
		return errors.New("write it as name=value")
	}
	v[name] = value
	return nil
}

// fileFlags are those that change what a task file means.
func fileFlags(cmd *cobra.Command, req *runtime.Request) {
	req.Vars = map[string]string{}
	flags := cmd.Flags()
	flags.Var(varsFlag(req.Vars), "var", "set a variable; for a list, A,B,C or @file (repeatable)")
	flags.StringVar(&req.Model, "model", "", "`provider/name` for agents that name no model")
	flags.StringVar(&req.AsOf, "as-of", "", "let no data after this `date` (YYYY-MM-DD) reach an agent")
	flags.BoolVar(&req.AllowMissing, "allow-missing", false, "drop tools and skills that do not exist here")
}

func budgetFlags(cmd *cobra.Command, b *swarm.Budget) {
	flags := cmd.Flags()
	flags.Int64Var(&b.Tokens, "budget-tokens", 0, "pause before the run's total passes `N` tokens")
	flags.Float64Var(&b.USD, "budget-usd", 0, "pause before the run's total passes `X` dollars")
	flags.DurationVar((*time.Duration)(&b.Time), "budget-time", 0, "pause once the run has taken this `long` in all")
}

// checkLimits is checkPositive for the flags of a run.
func checkLimits(cmd *cobra.Command, b swarm.Budget, concurrency int) error {
	return checkPositive(cmd, map[string]float64{
		"budget-tokens": float64(b.Tokens), "budget-usd": b.USD, "budget-time": float64(b.Time), "concurrency": float64(concurrency),
	})
}

// checkPositive refuses a zero or negative limit, which would otherwise mean none at all.
func checkPositive(cmd *cobra.Command, flags map[string]float64) error {
	for name, value := range flags {
		if cmd.Flags().Changed(name) && (value <= 0 || math.IsNaN(value) || math.IsInf(value, 0)) {
			return runtime.BadInput(fmt.Errorf("--%s must be a number above 0", name))
		}
	}
	return nil
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// diagnostics goes to stderr, at the level that SWARM_LOG names. It is not the event log.
func diagnostics() zerolog.Logger {
	level, err := zerolog.ParseLevel(os.Getenv("SWARM_LOG"))
	if err != nil || level == zerolog.NoLevel {
		level = zerolog.WarnLevel
	}
	return zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, TimeFormat: time.TimeOnly}).Level(level).With().Timestamp().Logger()
}

// runArg is the optional RUN argument.
func runArg(args []string) string {
	if len(args) == 0 {
		return store.Latest
	}
	return args[0]
}

func loadRun(ref string, steps bool) (*swarm.State, error) {
	id, err := store.Default().Find(ref)
	if err != nil {
		return nil, err
	}
	return store.Default().Load(id, steps)
}
