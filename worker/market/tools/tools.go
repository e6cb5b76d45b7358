// Package tools offers market data to agents. Every tool reads through the
// desk, so none can see past as_of, and none can place an order.
package tools

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"swarm/swarm/config"
	"swarm/worker/market"
	"swarm/worker/market/desk"
	"swarm/worker/market/feed"
	"swarm/worker/market/sec"
	"swarm/worker/tool"
)

// timeout leaves room for one source to fail slowly and the next to be paged through.
const timeout = 5 * time.Minute

// The tools' names.
const (
	Prices     = "get_market_data"
	Indicators = "technical_indicators"
	Backtest   = "backtest"
	Filings    = "get_sec_filings"
	Statements = "get_financial_statements"
)

// Names lists them.
var Names = []string{Prices, Indicators, Backtest, Filings, Statements}

// call is what a tool works with.
type call struct {
	*tool.Env
	desk *desk.Desk
}

func define[In any](c *config.Config, name, description string, traits tool.Traits, run func(context.Context, call, In) (any, error)) *tool.Tool {
	t := tool.New(name, description, tool.Source|traits, func(ctx context.Context, env *tool.Env, in In) (any, error) {
		result, err := run(ctx, call{env, &desk.Desk{Market: *env.Job.Market, Sources: c.MarketSources(), Host: env}}, in)
		if errors.Is(err, feed.ErrNoData) {
			err = &tool.Error{Type: "no_data", Err: err}
		}
		return result, err
	})
	t.Timeout = timeout
	return t
}

// Tools lists the package's tools.
func Tools(c *config.Config) []*tool.Tool {
	onSEC := func(t *tool.Tool) *tool.Tool {
		t.Check = func() error { return sec.Edgar(c.MarketSources().SEC).Check() }
		return t
	}
	return []*tool.Tool{
		define(c, Prices, "Daily prices of stocks, indexes, currencies and crypto pairs. Each series is also saved whole, as CSV in your folder.", tool.Saves, getMarketData),
		define(c, Indicators, "SMA, EMA, RSI, MACD, Bollinger bands and ATR of one symbol by day, with its return, volatility, drawdown and historical value at risk. Use it in place of your own arithmetic.", 0, indicators),
		define(c, Backtest, "Simulate dated target weights on past prices, beside buying and holding the same symbols. A date's weights are filled on the next bar. It places no orders.", tool.Saves, backtest),
		onSEC(define(c, Filings, "List a US-listed company's SEC filings, newest first.", 0, getFilings)),
		onSEC(define(c, Statements, "A US company's income statement, balance sheet or cash flow statement from its SEC filings, newest period first.", 0, getStatement)),
	}
}

func badArguments(format string, args ...any) error {
	return tool.Errorf("bad_arguments", format, args...)
}

// checkDates allows either to be empty.
func checkDates(start, end string) error {
	for _, date := range []string{start, end} {
		if _, err := time.Parse(time.DateOnly, date); err != nil && date != "" {
			return badArguments("%.40q is not a date written YYYY-MM-DD", date)
		}
	}
	if end != "" && start > end {
		return badArguments("start_date is after end_date")
	}
	return nil
}

// describe is what every result says of a series.
func describe(s market.Series) tool.Fields {
	return tool.Fields{"symbol": s.Symbol, "source": s.Source, "currency": cmp.Or(s.Currency, "unknown"), "adjustment": s.Adjustment, "fetched_at": s.FetchedAt}
}

// rounded is nil, and so null, for a figure that could not be calculated.
func rounded(x float64) *float64 {
	if !market.Finite(x) {
		return nil
	}
	return new(market.Round(x, 7) + 0) // adding zero clears the sign of a negative one
}

func percent(fraction float64) *float64 { return rounded(100 * fraction) }

// fileName keeps of a symbol what is plain in a path and to a shell.
func fileName(symbol string) string {
	return strings.Map(func(r rune) rune {
		if r > 127 || r == '.' || r == '-' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, strings.TrimLeft(strings.ToUpper(symbol), ".-"))
}
