package quant

import (
	"fmt"
	"math"
	"slices"

	"swarm/worker/market"
)

// Rules are how a backtest trades.
type Rules struct {
	Cost    float64 // a fraction of the value traded
	AtClose bool    // fill at the next bar's close, not its open
}

// Outcome is a simulated portfolio that began with 1 in cash.
type Outcome struct {
	Equity   []market.Bar // Close is the portfolio's value
	Fills    int
	Turnover float64 // bought plus sold, each fill as a fraction of the portfolio then
	Costs    float64 // as a fraction of the starting cash
}

// Align keeps the dates that every series has, and says how many others lay among them.
func Align(series []market.Series) (prices [][]market.Bar, dropped int) {
	counts := map[string]int{}
	for _, s := range series {
		for _, b := range s.Bars {
			counts[b.Date]++
		}
	}
	for _, s := range series {
		prices = append(prices, slices.DeleteFunc(slices.Clone(s.Bars), func(b market.Bar) bool { return counts[b.Date] < len(series) }))
	}
	for date, count := range counts {
		if common := prices[0]; count < len(series) && len(common) > 0 && date > common[0].Date {
			dropped++
		}
	}
	return prices, dropped
}

// Simulate holds the latest target dated before each bar: a target is known
// only once its day has closed. Nothing is filled on the first bar, and between
// fills the holdings drift. prices has aligned bars for each weight of a target.
func Simulate(prices [][]market.Bar, targets []market.Target, rules Rules) (Outcome, error) {
	var out Outcome
	cash, units := 1.0, make([]float64, len(prices))
	worth := func(day int, atClose bool) (value float64, at []float64) {
		at = make([]float64, len(prices))
		for i, bars := range prices {
			if at[i] = bars[day].Open; atClose {
				at[i] = bars[day].Close
			}
			value += units[i] * at[i]
		}
		return cash + value, at
	}
	for day, bar := range prices[0] {
		var due []float64
		for ; day > 0 && len(targets) > 0 && targets[0].Date < bar.Date; targets = targets[1:] {
			due = targets[0].Weights
		}
		// One symbol's close must not size a trade at another's open.
		lacksOpen := slices.ContainsFunc(prices, func(bars []market.Bar) bool { return bars[day].Open <= 0 })
		before, at := worth(day, rules.AtClose || lacksOpen)
		traded := 0.0
		for i, weight := range due {
			bought := weight*before - units[i]*at[i]
			units[i], cash, traded = weight*before/at[i], cash-bought, traded+math.Abs(bought)
		}
		if traded > 1e-12*before {
			cash -= traded * rules.Cost
			out.Fills, out.Turnover, out.Costs = out.Fills+1, out.Turnover+traded/before, out.Costs+traded*rules.Cost
		}
		after, _ := worth(day, true)
		if before <= 0 || after <= 0 {
			return out, fmt.Errorf("the portfolio lost all its value on %s", bar.Date)
		}
		out.Equity = append(out.Equity, market.Bar{Date: bar.Date, Close: after})
	}
	return out, nil
}
