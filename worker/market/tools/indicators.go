package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"swarm/worker/market"
	"swarm/worker/market/feed"
	"swarm/worker/market/quant"
	"swarm/worker/tool"
)

type indicatorsInput struct {
	Symbol   string `json:"symbol"`
	EndDate  string `json:"end_date,omitzero" jsonschema:"YYYY-MM-DD. Default: today."`
	Lookback int    `json:"lookback,omitzero" jsonschema:"How many daily returns the risk figures cover. Default 252."`
	Days     int    `json:"days,omitzero" jsonschema:"How many days of indicators to list, newest first. Default 5."`
	tool.Offset
}

// indicatorDay has null for an indicator that lacks the history, or the highs and lows, that it needs.
type indicatorDay struct {
	Date      string   `json:"date"`
	Close     *float64 `json:"close"`
	SMA20     *float64 `json:"sma_20"`
	SMA50     *float64 `json:"sma_50"`
	SMA200    *float64 `json:"sma_200"`
	EMA12     *float64 `json:"ema_12"`
	EMA26     *float64 `json:"ema_26"`
	RSI       *float64 `json:"rsi_14"`
	MACD      *float64 `json:"macd"`
	Signal    *float64 `json:"macd_signal"`
	Histogram *float64 `json:"macd_histogram"`
	Upper     *float64 `json:"bollinger_upper"`
	Lower     *float64 `json:"bollinger_lower"`
	ATR       *float64 `json:"atr_14"`
}

func indicators(ctx context.Context, c call, in indicatorsInput) (any, error) {
	const longest = 200 // bars that an indicator looks back over
	if in.Lookback < 0 || in.Days < 0 {
		return nil, badArguments("lookback and days must be above 0")
	}
	if err := checkDates("", in.EndDate); err != nil {
		return nil, err
	}
	series, err := c.desk.Prices(ctx, in.Symbol)
	if err != nil {
		return nil, err
	}
	if series = series.Between("", in.EndDate).Finished(); len(series.Bars) == 0 {
		return nil, fmt.Errorf("%w: %s has no finished bar by then", feed.ErrNoData, series.Symbol)
	}
	days, lookback := min(cmp.Or(in.Days, 5), len(series.Bars)), min(cmp.Or(in.Lookback, 252), len(series.Bars))
	adjusted := series.Adjusted()
	fields, notes := describe(adjusted), series.Last(max(lookback, days+longest)+1).Caveats(c.today(in.EndDate))
	fields["data_as_of"] = series.Newest().Date
	fields["method"] = "MACD 12, 26, 9; Bollinger bands at 2 deviations around sma_20; RSI and ATR by Wilder; finished bars only; null means too little data"
	warnings, err := series.Last(lookback + 1).CheckReturns()
	if window := adjusted.Last(lookback + 1).Bars; err != nil {
		warnings = []string{"there are no risk figures: " + err.Error()}
	} else if len(window) > 1 {
		fields["risk"] = risk(window)
	}
	for _, warning := range warnings {
		if !slices.Contains(notes, warning) {
			notes = append(notes, warning)
		}
	}
	if len(notes) > 0 {
		fields["notes"] = notes
	}
	return tool.PageList(fields, "indicators", indicatorDays(adjusted.Bars, days), in.Offset.Offset, tool.Room)
}

func risk(bars []market.Bar) tool.Fields {
	p := quant.Measure(bars)
	fields := performance(p)
	fields["from"], fields["to"], fields["returns"], fields["bars_per_year"] = bars[0].Date, bars[len(bars)-1].Date, len(bars)-1, market.BarsPerYear(bars)
	fields["one_bar_var_95_pct"], fields["one_bar_var_99_pct"] = percent(p.VaR95), percent(p.VaR99)
	return fields
}

func performance(p quant.Performance) tool.Fields {
	fields := tool.Fields{
		"return_pct": percent(p.Return), "annual_return_pct": percent(p.AnnualReturn), "annual_volatility_pct": percent(p.Volatility),
		"sharpe": rounded(p.Sharpe), "max_drawdown_pct": percent(p.MaxDrawdown),
	}
	if p.Peak != "" {
		fields["max_drawdown_from"], fields["max_drawdown_to"] = p.Peak, p.Trough
	}
	return fields
}

// indicatorDays calculates over the whole history, so that no value depends on how many days are asked for.
func indicatorDays(bars []market.Bar, days int) []indicatorDay {
	closes := quant.Closes(bars)
	sma20, sma50, sma200 := quant.SMA(closes, 20), quant.SMA(closes, 50), quant.SMA(closes, 200)
	ema12, ema26, rsi, atr := quant.EMA(closes, 12), quant.EMA(closes, 26), quant.RSI(closes, 14), quant.ATR(bars, 14)
	macd, signal, histogram := quant.MACD(closes, 12, 26, 9)
	upper, lower := quant.Bollinger(closes, 20, 2)
	rows := make([]indicatorDay, days)
	for row := range rows {
		i := len(bars) - 1 - row
		rows[row] = indicatorDay{
			bars[i].Date, rounded(closes[i]), rounded(sma20[i]), rounded(sma50[i]), rounded(sma200[i]), rounded(ema12[i]), rounded(ema26[i]),
			rounded(rsi[i]), rounded(macd[i]), rounded(signal[i]), rounded(histogram[i]), rounded(upper[i]), rounded(lower[i]), rounded(atr[i]),
		}
	}
	return rows
}
