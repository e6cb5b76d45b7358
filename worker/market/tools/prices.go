package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"swarm/worker/market"
	"swarm/worker/market/feed"
	"swarm/worker/tool"
)

// maxCodes keeps what is said about each series well within one page.
const maxCodes = 12

type pricesInput struct {
	Codes     []string `json:"codes" jsonschema:"Up to 12 symbols, like NVDA.US, 700.HK, 600519.SH, TD.TO, ^GSPC, EURUSD=X or BTC-USDT."`
	StartDate string   `json:"start_date,omitzero" jsonschema:"YYYY-MM-DD. Default: the last 30 bars."`
	EndDate   string   `json:"end_date,omitzero" jsonschema:"YYYY-MM-DD. Default: today."`
	tool.Offset
}

type symbolBar struct {
	Symbol string `json:"symbol"`
	market.Bar
}

func getMarketData(ctx context.Context, c call, in pricesInput) (any, error) {
	if len(in.Codes) == 0 || len(in.Codes) > maxCodes {
		return nil, badArguments("give 1 to %d codes in one call", maxCodes)
	}
	if err := checkDates(in.StartDate, in.EndDate); err != nil {
		return nil, err
	}
	var (
		bars    []symbolBar
		about   []tool.Fields
		missing []market.Missing
		faults  []error
		newest  string
	)
	for i, result := range c.desk.All(ctx, in.Codes) {
		series, err := result.Series, result.Err
		if err == nil {
			series, err = window(series, in.StartDate, in.EndDate)
		}
		if name := fmt.Sprintf("%.40s", in.Codes[i]); err != nil {
			missing, faults = append(missing, market.Missing{Symbol: name, Error: fmt.Sprintf("%.300s", err)}), append(faults, fmt.Errorf("%s: %w", name, err))
			continue
		}
		if slices.ContainsFunc(in.Codes[:i], func(code string) bool { return market.Key(code) == market.Key(series.Symbol) }) {
			continue
		}
		fields, err := c.save(ctx, series, in.EndDate)
		if err != nil {
			return nil, err
		}
		about, newest = append(about, fields), max(newest, series.Newest().Date)
		for _, bar := range series.Bars {
			bars = append(bars, symbolBar{series.Symbol, bar})
		}
	}
	if about == nil {
		return nil, errors.Join(faults...)
	}
	fields := tool.Fields{"data_as_of": newest, "series": about}
	if missing != nil {
		fields["missing"] = missing
	}
	return tool.PageList(fields, "bars", bars, in.Offset.Offset, tool.Room)
}

func window(whole market.Series, start, end string) (market.Series, error) {
	const defaultBars = 30
	series := whole.Between(start, end)
	if start == "" {
		series = series.Last(defaultBars)
	}
	if len(series.Bars) == 0 {
		return series, fmt.Errorf("%w in that period; there are bars from %s to %s", feed.ErrNoData, whole.Bars[0].Date, whole.Newest().Date)
	}
	return series, nil
}

// save writes the series to a file that no other window has, and describes both.
func (c call) save(ctx context.Context, s market.Series, end string) (tool.Fields, error) {
	first, last := s.Bars[0].Date, s.Newest().Date
	path := fmt.Sprintf("prices/%s_%s_%s.csv", fileName(s.Symbol), first, last)
	fields := describe(s)
	fields["first"], fields["last"], fields["bars"], fields["file"] = first, last, len(s.Bars), path
	if notes := s.Caveats(c.today(end)); len(notes) > 0 {
		fields["notes"] = notes
	}
	return fields, c.Workspace.Write(ctx, path, []byte(market.CSV(s.Table(true))))
}

// today is the date up to which data is expected.
func (c call) today(end string) string { return min(cmp.Or(end, c.desk.Date), c.desk.Date) }
