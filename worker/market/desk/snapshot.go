package desk

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"swarm/worker/market"
)

// maxParallel bounds the symbols that are fetched at once. The sources' rate limits set the pace.
const maxParallel = 32

// Result is a symbol's history, or why there is none.
type Result struct {
	market.Series
	Err error
}

// All is Prices for several symbols side by side.
func (d *Desk) All(ctx context.Context, names []string) []Result {
	results := make([]Result, len(names))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, name := range names {
		group.Go(func() error {
			results[i].Series, results[i].Err = d.Prices(ctx, name)
			return nil
		})
	}
	_ = group.Wait() // each result has its own error
	return results
}

// Snapshot fetches the run's symbols. It fails if a listed one has no data.
func (d *Desk) Snapshot(ctx context.Context) (market.Snapshot, error) {
	names := make([]string, len(d.Symbols))
	for i, symbol := range d.Symbols {
		names[i] = symbol.Name
	}
	snapshot := market.Snapshot{AsOf: d.Date}
	var faults []error
	for i, result := range d.All(ctx, names) {
		switch {
		case result.Err == nil:
			snapshot.Series = append(snapshot.Series, result.Last(d.Days))
		case d.Symbols[i].Detected:
			snapshot.Missing = append(snapshot.Missing, market.Missing{Symbol: names[i], Error: result.Err.Error()})
		default:
			faults = append(faults, fmt.Errorf("no market data for %s: %w", names[i], result.Err))
		}
	}
	return snapshot, errors.Join(append(faults, ctx.Err())...)
}
