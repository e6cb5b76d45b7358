package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/text"
	"swarm/events"
	"swarm/runtime"
	"swarm/swarm/config"
	"swarm/swarm/wire"
	"swarm/worker/market"
	"swarm/worker/market/desk"
)

func dataCommand() *cobra.Command {
	var view wire.Market
	var file string
	cmd := &cobra.Command{
		Use: "data SYMBOL", Short: "Print a symbol's daily prices as agents would see them", Args: cobra.ExactArgs(1),
		Example: "  swarm data NVDA.US --as-of 2024-06-28\n  swarm data ACME --file prices/acme.csv --days 250",
	}
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "read this CSV `file` in place of a source")
	flags.StringVar(&view.AsOf, "as-of", "", "show nothing after this `date` (YYYY-MM-DD)")
	flags.IntVar(&view.Days, "days", 30, "show the last `N` daily bars")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := dataDesk(view, args[0], file)
		if err != nil {
			return runtime.BadInput(err)
		}
		series, err := d.Prices(cmd.Context(), args[0])
		switch {
		case cmd.Context().Err() != nil:
			return exitStatus(exitCancelled)
		case err != nil && file != "":
			return runtime.BadInput(fmt.Errorf("%s: %w", file, err))
		case err != nil:
			return fmt.Errorf("no market data for %s: %w", args[0], err)
		}
		if series = series.Last(d.Days); *asJSON {
			series.Notes = series.Caveats(d.Date)
			return printJSON(series)
		}
		return buffered(func(w io.Writer) error {
			fmt.Fprintln(w, text.Safe(market.Snapshot{AsOf: d.Date, Series: []market.Series{series}}.Text()))
			if isTerminal(os.Stdout) {
				fmt.Fprint(w, "\n", text.Chart(series.Bars))
			}
			return nil
		})
	}
	return cmd
}

// dataDesk checks the arguments, and makes the desk that a run with them would have.
func dataDesk(view wire.Market, symbol, file string) (*desk.Desk, error) {
	view.Date = cmp.Or(view.AsOf, time.Now().Format(time.DateOnly))
	if _, err := time.Parse(time.DateOnly, view.Date); err != nil {
		return nil, fmt.Errorf("--as-of must be a date written YYYY-MM-DD, not %q", view.AsOf)
	}
	if view.Days < 1 {
		return nil, errors.New("--days must be a number above 0")
	}
	if file != "" {
		view.PriceFiles = events.Files{symbol: {Hash: file}}
	} else if _, err := market.Parse(symbol); err != nil {
		return nil, fmt.Errorf("%w; a price file is read with swarm data SYMBOL --file FILE", err)
	}
	settings, err := config.Load()
	if err != nil {
		return nil, err
	}
	return &desk.Desk{Market: view, Sources: settings.MarketSources(), Host: desk.Local{}}, nil
}
