package quant

import (
	"math"
	"slices"

	"swarm/worker/market"
)

// Performance describes a run of prices or of a portfolio's values. Ratios are
// fractions, and a figure that too few bars cannot support is NaN.
type Performance struct {
	Return       float64
	AnnualReturn float64 // compounded; only for a year of bars or more
	Volatility   float64 // the sample deviation of simple returns, a year
	Sharpe       float64 // with no risk-free rate
	MaxDrawdown  float64 // zero or negative
	Peak, Trough string  // its dates
	// VaR95 and VaR99 are the loss on one bar that was passed on 5% and 1% of the bars.
	VaR95, VaR99 float64
}

// Measure takes two or more bars with positive closes.
func Measure(bars []market.Bar) Performance {
	perYear := market.BarsPerYear(bars)
	p := Performance{Return: bars[len(bars)-1].Close/bars[0].Close - 1, AnnualReturn: math.NaN()}
	returns, peak := make([]float64, len(bars)-1), bars[0]
	for i, b := range bars[1:] {
		if returns[i] = b.Close/bars[i].Close - 1; b.Close >= peak.Close {
			peak = b
		} else if fall := b.Close/peak.Close - 1; fall < p.MaxDrawdown {
			p.MaxDrawdown, p.Peak, p.Trough = fall, peak.Date, b.Date
		}
	}
	if days := market.DaysBetween(bars[0].Date, bars[len(bars)-1].Date); days >= 360 {
		p.AnnualReturn = math.Pow(1+p.Return, 365.25/float64(days)) - 1
	}
	p.Volatility = deviation(returns, 1) * math.Sqrt(perYear)
	p.Sharpe = mean(returns) * perYear / p.Volatility
	slices.Sort(returns)
	p.VaR95, p.VaR99 = -quantile(returns, 5), -quantile(returns, 1)
	return p
}

// quantile interpolates linearly, as NumPy does. It needs a sample that reaches into the tail.
func quantile(sorted []float64, percent int) float64 {
	if len(sorted)*percent < 100 {
		return math.NaN()
	}
	below, part := math.Modf(float64(percent*(len(sorted)-1)) / 100)
	i := int(below)
	return sorted[i] + part*(sorted[i+1]-sorted[i])
}
