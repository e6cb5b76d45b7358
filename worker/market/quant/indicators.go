// Package quant calculates on daily bars: indicators, risk figures and a
// backtest. It is arithmetic only, and nothing in it can place an order.
package quant

import (
	"math"

	"swarm/worker/market"
)

// Indicators follow TA-Lib's definitions. Each gives one value per input, NaN until it has enough of them.

func blanks(n int) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = math.NaN()
	}
	return out
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// deviation divides by the count less lost: 0 for a population, 1 for a sample.
func deviation(values []float64, lost int) float64 {
	middle, sum := mean(values), 0.0
	for _, v := range values {
		sum += (v - middle) * (v - middle)
	}
	return math.Sqrt(sum / float64(len(values)-lost))
}

// Closes lists the bars' closing prices.
func Closes(bars []market.Bar) []float64 {
	closes := make([]float64, len(bars))
	for i, b := range bars {
		closes[i] = b.Close
	}
	return closes
}

// SMA is the simple moving average.
func SMA(values []float64, period int) []float64 {
	out := blanks(len(values))
	for i := period; i <= len(values); i++ {
		out[i-1] = mean(values[i-period : i])
	}
	return out
}

// smooth starts at index first, from the mean of the period that ends there.
func smooth(values []float64, first, period int, weight float64) []float64 {
	out := blanks(len(values))
	if first >= len(values) {
		return out
	}
	out[first] = mean(values[first+1-period : first+1])
	for i := first + 1; i < len(values); i++ {
		out[i] = out[i-1] + weight*(values[i]-out[i-1])
	}
	return out
}

func emaFrom(values []float64, first, period int) []float64 {
	return smooth(values, first, period, 2/float64(period+1))
}

// wilder smooths values that begin at index 1, because each needs the bar before it.
func wilder(values []float64, period int) []float64 {
	return smooth(values, period, period, 1/float64(period))
}

// EMA is the exponential moving average.
func EMA(values []float64, period int) []float64 { return emaFrom(values, period-1, period) }

// RSI is Wilder's relative strength index. Of a price that has never moved it is NaN.
func RSI(values []float64, period int) []float64 {
	gains, losses := make([]float64, len(values)), make([]float64, len(values))
	for i := 1; i < len(values); i++ {
		gains[i], losses[i] = max(values[i]-values[i-1], 0), max(values[i-1]-values[i], 0)
	}
	out, losses := wilder(gains, period), wilder(losses, period)
	for i, gain := range out {
		out[i] = 100 * gain / (gain + losses[i])
	}
	return out
}

// MACD gives the line, its signal and their difference. Both averages start on the same bar.
func MACD(values []float64, fast, slow, signalPeriod int) (line, signal, histogram []float64) {
	line, lagging := emaFrom(values, slow-1, fast), EMA(values, slow)
	for i := range line {
		line[i] -= lagging[i]
	}
	signal, histogram = emaFrom(line, slow+signalPeriod-2, signalPeriod), make([]float64, len(line))
	for i := range line {
		if histogram[i] = line[i] - signal[i]; math.IsNaN(signal[i]) {
			line[i] = math.NaN()
		}
	}
	return line, signal, histogram
}

// Bollinger gives the bands at so many population deviations around the SMA.
func Bollinger(values []float64, period int, width float64) (upper, lower []float64) {
	upper, lower = SMA(values, period), SMA(values, period)
	for i := period; i <= len(values); i++ {
		band := width * deviation(values[i-period:i], 0)
		upper[i-1] += band
		lower[i-1] -= band
	}
	return upper, lower
}

// ATR is Wilder's average true range. It is NaN throughout for closes alone;
// a single bar without a high and a low counts by its close.
func ATR(bars []market.Bar, period int) []float64 {
	ranges, ranged := make([]float64, len(bars)), 0
	for i := 1; i < len(bars); i++ {
		high, low, previous := bars[i].High, bars[i].Low, bars[i-1].Close
		if high == 0 || low == 0 {
			high, low = bars[i].Close, bars[i].Close
		} else {
			ranged++
		}
		ranges[i] = max(high, previous) - min(low, previous)
	}
	if ranged < len(bars)/2 {
		return blanks(len(bars))
	}
	return wilder(ranges, period)
}
