// Package desk is the one way to market data. It routes a symbol to its file or
// its sources, has each thing fetched once for a whole run, and enforces as_of
// before anything is stored, so that no tool or cache ever holds later data.
package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"swarm/events"
	"swarm/swarm/config"
	"swarm/swarm/wire"
	"swarm/worker/market"
	"swarm/worker/market/feed"
	"swarm/worker/market/pricefile"
)

// Host is the run's memory; see tool.Host.
type Host interface {
	Fetch(ctx context.Context, hash string) (path string, err error)
	Shared(ctx context.Context, key string, fetch func(context.Context) ([]byte, error)) ([]byte, error)
}

// Desk is one run's view of the market.
type Desk struct {
	wire.Market
	Sources config.Market
	Host    Host
}

// noData is the settled answer that something does not exist. It is a feed.ErrNoData.
type noData string

func (e noData) Error() string        { return string(e) }
func (e noData) Is(target error) bool { return target == feed.ErrNoData }

// shared fetches a value once for the run. That there is no data is an answer
// too, and is remembered like one; a fault that may pass is not.
func shared[T any](ctx context.Context, d *Desk, key string, fetch func(context.Context) (T, error)) (T, error) {
	var answer struct {
		Value  T      `json:"value,omitzero"`
		NoData noData `json:"no_data,omitzero"`
	}
	stored, err := d.Host.Shared(ctx, key, func(ctx context.Context) ([]byte, error) {
		fresh := answer
		value, err := fetch(ctx)
		switch {
		case err == nil:
			fresh.Value = value
		case errors.Is(err, feed.ErrNoData):
			fresh.NoData = noData(err.Error())
		default:
			return nil, err
		}
		return events.Marshal(fresh)
	})
	if err == nil {
		err = events.Decode(stored, &answer)
	}
	if err == nil && answer.NoData != "" {
		err = answer.NoData
	}
	return answer.Value, err
}

// Prices gives a symbol's whole history up to as_of, with at least one bar.
// Every window is cut from that, so a symbol costs a run one fetch.
func (d *Desk) Prices(ctx context.Context, name string) (market.Series, error) {
	key := market.Key(name)
	series, err := shared(ctx, d, "prices/"+key, func(ctx context.Context) (market.Series, error) {
		series, err := d.fetchPrices(ctx, name)
		if err != nil && d.requires(key) {
			err = errors.New(err.Error()) // the run fails, and its resume should ask again
		}
		return series, err
	})
	series.Symbol = strings.TrimSpace(name)
	return series, err
}

func (d *Desk) requires(key string) bool {
	for _, symbol := range d.Symbols {
		if !symbol.Detected && market.Key(symbol.Name) == key {
			return true
		}
	}
	return false
}

// fetchPrices takes all bars from one place: a symbol's file, or else the first source that has any.
func (d *Desk) fetchPrices(ctx context.Context, name string) (market.Series, error) {
	now := time.Now().UTC().Truncate(time.Second)
	for _, symbol := range slices.Sorted(maps.Keys(d.PriceFiles)) {
		if market.Key(symbol) != market.Key(name) {
			continue
		}
		path, err := d.Host.Fetch(ctx, d.PriceFiles[symbol].Hash)
		if err != nil {
			return market.Series{}, err
		}
		series, err := pricefile.ReadFile(path, symbol)
		if err != nil {
			return series, err
		}
		return d.admit(series, now)
	}
	symbol, err := market.Parse(name)
	if err != nil {
		return market.Series{}, err
	}
	// Two days on is past the end of that date in every time zone.
	query := feed.Query{Symbol: symbol, Now: now, Until: market.Day(cmp.Or(d.AsOf, now.Format(time.DateOnly))).AddDate(0, 0, 2)}
	var faults []string
	settled := true
	for _, source := range feed.Route(d.Sources, symbol.Venue) {
		series, err := source.Daily(ctx, query)
		if series.Source = source.String(); err == nil {
			if series, err = d.admit(series, now); err == nil {
				return series, nil
			}
		}
		faults = append(faults, fmt.Sprintf("%s: %v", source, err))
		settled = settled && (errors.Is(err, feed.ErrNoData) || errors.Is(err, feed.ErrOff))
	}
	if settled {
		return market.Series{}, noData(strings.Join(faults, "; "))
	}
	return market.Series{}, errors.New(strings.Join(faults, "; "))
}

// admit is where as_of is enforced for prices.
func (d *Desk) admit(series market.Series, now time.Time) (market.Series, error) {
	series.FetchedAt = now
	switch series = series.AsOf(d.AsOf); {
	case len(series.Bars) > 0:
		return series, nil
	case d.AsOf != "":
		return series, noData("no bars on or before " + d.AsOf)
	}
	return series, feed.ErrNoData
}
