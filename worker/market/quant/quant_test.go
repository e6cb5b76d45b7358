package quant

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/worker/market"
)

var nan = math.NaN()

func near(a, b float64) bool {
	return math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-9*max(1, math.Abs(b))
}

func TestIndicatorsOnSmallCases(t *testing.T) {
	closes := []float64{10, 12, 11, 15, 13}
	upper, lower := Bollinger(closes, 2, 2)
	line, signal, _ := MACD(closes, 2, 3, 2)
	ranged := []market.Bar{{High: 11, Low: 9, Close: 10}, {High: 13, Low: 12, Close: 12}, {High: 12, Low: 11, Close: 11}, {High: 16, Low: 10, Close: 15}}
	for name, c := range map[string][2][]float64{
		"sma":           {SMA(closes, 2), {nan, 11, 11.5, 13, 14}},
		"ema":           {EMA(closes, 3), {nan, nan, 11, 13, 13}},
		"rsi":           {RSI(closes, 2), {nan, nan, 200.0 / 3, 1000.0 / 11, 1000.0 / 19}},
		"upper":         {upper, {nan, 13, 12.5, 17, 16}},
		"lower":         {lower, {nan, 9, 10.5, 9, 12}},
		"macd":          {line, {nan, nan, nan, 5.0 / 6, 5.0 / 18}},
		"signal":        {signal, {nan, nan, nan, 2.0 / 3, 11.0 / 27}},
		"atr":           {ATR(ranged, 2), {nan, nan, 2, 4}},
		"atr of closes": {ATR([]market.Bar{{Close: 1}, {Close: 2}, {Close: 3}}, 1), {nan, nan, nan}},
		"too short":     {EMA(closes[:1], 3), {nan}},
	} {
		if !slices.EqualFunc(c[0], c[1], near) {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
}

var fourDays = []market.Bar{
	{Date: "2024-01-02", Open: 90, Close: 100}, {Date: "2024-01-03", Open: 200, Close: 220},
	{Date: "2024-01-04", Open: 220, Close: 110}, {Date: "2024-01-05", Open: 100, Close: 165},
}

func TestMeasure(t *testing.T) {
	p := Measure(fourDays) // returns of 1.2, -0.5 and 0.5
	if !near(p.Return, 0.65) || p.MaxDrawdown != -0.5 || p.Peak != "2024-01-03" || p.Trough != "2024-01-04" ||
		!near(p.Volatility, math.Sqrt(0.73*252)) || !near(p.Sharpe, 0.4*252/p.Volatility) || !math.IsNaN(p.VaR95) || !math.IsNaN(p.AnnualReturn) {
		t.Errorf("got %+v", p)
	}
}

func TestWeightsAreFilledOnTheNextBar(t *testing.T) {
	targets := []market.Target{{Date: "2024-01-02", Weights: []float64{0.5}}, {Date: "2024-01-04", Weights: []float64{0}}}
	for rules, want := range map[Rules][]float64{
		{}:              {1, 1.05, 0.775, 0.75}, // bought at 200 and sold at 100: both gaps are missed
		{Cost: 0.01}:    {1, 1.045, 0.77, 0.7425},
		{AtClose: true}: {1, 1, 0.75, 0.875},
	} {
		got, err := Simulate([][]market.Bar{fourDays}, targets, rules)
		if err != nil || !slices.EqualFunc(Closes(got.Equity), want, near) || got.Fills != 2 {
			t.Errorf("%+v gives %+v, %v; want %v", rules, got, err, want)
		}
	}
	if _, err := Simulate([][]market.Bar{fourDays}, []market.Target{{Date: "2024-01-02", Weights: []float64{3}}}, Rules{}); err == nil {
		t.Error("a portfolio that is wiped out goes on")
	}
}

func TestTheFutureChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const days = 40
		seed, cut := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, days-1).Draw(t, "cut")
		var prices, other [][]market.Bar
		for i := range uint64(2) {
			bars := markettest.Walk(seed+i, "2024-01-01", days)
			prices, other = append(prices, bars), append(other, slices.Concat(bars[:cut+1], markettest.Walk(seed+9, "2024-01-01", days)[cut+1:]))
		}
		var targets []market.Target
		for _, b := range prices[0] {
			targets = append(targets, market.Target{Date: b.Date, Weights: rapid.SliceOfN(rapid.Float64Range(0, 0.5), 2, 2).Draw(t, "weights")})
		}
		rules := Rules{Cost: 0.001, AtClose: rapid.Bool().Draw(t, "at close")}
		// Neither later prices, nor the weights of the day itself, may reach the day of the cut.
		whole, err := Simulate(prices, targets, rules)
		changed, otherErr := Simulate(other, targets[:cut], rules)
		if err != nil || otherErr != nil || !slices.Equal(whole.Equity[:cut+1], changed.Equity[:cut+1]) {
			t.Fatalf("%v, %v\n%v\n%v", err, otherErr, whole.Equity, changed.Equity)
		}
	})
}
