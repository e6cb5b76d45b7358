package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"swarm/worker/market"
	"swarm/worker/market/feed"
	"swarm/worker/market/pricefile"
	"swarm/worker/market/quant"
	"swarm/worker/tool"
)

const (
	defaultCostBps = 10.0
	maxWarnings    = 12
)

type backtestInput struct {
	WeightsFile string   `json:"weights_file" jsonschema:"A CSV file with the header date,SYMBOL,SYMBOL or date,symbol,weight. A weight is a fraction of the portfolio, negative for a short; the rest is cash. Each date gives the whole portfolio, which then drifts until the next date. Use only what was known at that date's close."`
	EndDate     string   `json:"end_date,omitzero" jsonschema:"YYYY-MM-DD. Default: the last finished bar."`
	CostBps     *float64 `json:"cost_bps,omitzero" jsonschema:"Cost in basis points of the value bought or sold. Default 10."`
	Fill        string   `json:"fill,omitzero" jsonschema:"open (the default) or close, of the next bar."`
	tool.Offset
}

// trial is a backtest that is ready to be simulated.
type trial struct {
	series   []market.Series
	prices   [][]market.Bar
	targets  []market.Target
	rules    quant.Rules
	warnings []string
}

func (t *trial) warnf(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

func backtest(ctx context.Context, c call, in backtestInput) (any, error) {
	stage := func(name string, n int64) { tool.Report(ctx, tool.Progress{Stage: name, Current: n, Total: 3}) }
	stage("validate", 1)
	t, err := c.prepareTrial(ctx, in)
	if err != nil {
		return nil, err
	}
	stage("simulate", 2)
	strategy, err := quant.Simulate(t.prices, t.targets, t.rules)
	if err != nil {
		return nil, err
	}
	equal := slices.Repeat([]float64{1 / float64(len(t.prices))}, len(t.prices))
	hold, err := quant.Simulate(t.prices, []market.Target{{Date: t.targets[0].Date, Weights: equal}}, t.rules)
	if err != nil {
		return nil, fmt.Errorf("buying and holding: %w", err)
	}
	stage("finalize", 3)
	curve := [][]string{{"date", "strategy", "buy_and_hold"}}
	for i, bar := range strategy.Equity {
		curve = append(curve, []string{bar.Date, market.Format(market.Round(bar.Close, 10)), market.Format(market.Round(hold.Equity[i].Close, 10))})
	}
	// The call's number keeps one backtest from replacing another's curve.
	name := strings.ToLower(fileName(strings.TrimSuffix(path.Base(in.WeightsFile), path.Ext(in.WeightsFile))))
	file := fmt.Sprintf("backtests/%s_%d_equity.csv", name, tool.CallOf(ctx).Number)
	if err := c.Workspace.Write(ctx, file, []byte(market.CSV(curve))); err != nil {
		return nil, err
	}
	return t.report(strategy, hold, file, in.Offset.Offset)
}

func (c call) prepareTrial(ctx context.Context, in backtestInput) (*trial, error) {
	cost := *cmp.Or(in.CostBps, new(defaultCostBps))
	if cost < 0 || cost > 1000 || !slices.Contains([]string{"", "open", "close"}, in.Fill) {
		return nil, badArguments("cost_bps must be from 0 to 1000, and fill must be open or close")
	}
	if err := checkDates("", in.EndDate); err != nil {
		return nil, err
	}
	file, err := c.Workspace.Open(ctx, in.WeightsFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, targets, err := pricefile.ReadWeights(file)
	if err != nil {
		return nil, badArguments("%s: %w", in.WeightsFile, err)
	}
	t := &trial{targets: targets, rules: quant.Rules{Cost: cost / 1e4, AtClose: in.Fill == "close"}}
	var faults []error
	for i, result := range c.desk.All(ctx, symbols) {
		if t.series = append(t.series, result.Between("", in.EndDate).Finished()); result.Err != nil {
			faults = append(faults, fmt.Errorf("%.40s: %w", symbols[i], result.Err))
		}
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	if err := t.setPeriod(); err != nil {
		return nil, err
	}
	return t, t.checkPrices()
}

// setPeriod starts at the last common bar that the first weights could have been based on.
func (t *trial) setPeriod() error {
	common, _ := quant.Align(t.series)
	days := market.Series{Bars: common[0]}
	start := max(0, len(days.Between("", t.targets[0].Date).Bars)-1)
	if len(days.Bars)-start < 2 {
		return fmt.Errorf("%w: there is no finished bar after the first weights that all their symbols have", feed.ErrNoData)
	}
	first, last := days.Bars[start].Date, days.Newest().Date
	if first > t.targets[0].Date {
		t.warnf("the symbols have prices in common only from %s, so the test starts there, later than the weights", first)
	}
	if late := slices.IndexFunc(t.targets, func(target market.Target) bool { return target.Date >= last }); late >= 0 {
		t.warnf("the last %d of the dates with weights have no next bar, and were not filled", len(t.targets)-late)
	}
	adjusted := make([]market.Series, len(t.series))
	for i, s := range t.series {
		if market.DaysBetween(last, s.Newest().Date) > 5 && !slices.Contains(t.warnings, endsEarly) {
			t.warnings = append(t.warnings, endsEarly)
		}
		t.series[i] = s.Between(first, last)
		adjusted[i] = t.series[i].Adjusted()
	}
	var dropped int
	if t.prices, dropped = quant.Align(adjusted); dropped > 0 {
		t.warnf("%d days on which only some of the symbols traded were left out", dropped)
	}
	return nil
}

const endsEarly = "the test ends where the prices of one symbol do, although others go on"

func (t *trial) checkPrices() error {
	for i, s := range t.series {
		warnings, err := s.CheckReturns()
		if err != nil {
			return err
		}
		if !t.rules.AtClose && slices.ContainsFunc(t.prices[i], func(b market.Bar) bool { return b.Open <= 0 }) {
			warnings = append(warnings, "where it has no opening price, fills are at the close")
		}
		for _, warning := range slices.Concat(s.Notes, warnings) {
			t.warnf("%s: %s", s.Symbol, warning)
		}
	}
	if slices.ContainsFunc(t.series, func(s market.Series) bool { return s.Currency != t.series[0].Currency }) {
		t.warnings = slices.Insert(t.warnings, 0, "the symbols may be priced in different currencies; returns are each in their own, with no exchange rate")
	}
	return nil
}

func (t *trial) report(strategy, hold quant.Outcome, file string, offset int) (any, error) {
	days := strategy.Equity
	summary := func(o quant.Outcome) tool.Fields {
		fields := performance(quant.Measure(o.Equity))
		fields["fills"], fields["turnover"], fields["costs_pct"] = o.Fills, rounded(o.Turnover), percent(o.Costs)
		return fields
	}
	fill := "open"
	if t.rules.AtClose {
		fill = "close"
	}
	fields := tool.Fields{
		"from": days[0].Date, "data_as_of": days[len(days)-1].Date, "bars": len(days), "bars_per_year": market.BarsPerYear(days),
		"strategy": summary(strategy), "buy_and_hold": summary(hold), "equity_curve": file, "cost_bps": rounded(t.rules.Cost * 1e4),
		"method": "fills at the next bar's " + fill + "; buy_and_hold buys equal parts at the first fill; turnover is value bought plus sold, in portfolios; no interest on cash or loans, and no risk-free rate in sharpe",
	}
	if more := len(t.warnings) - maxWarnings; more > 0 {
		t.warnings = append(t.warnings[:maxWarnings], fmt.Sprintf("and %d more; technical_indicators gives each symbol's", more))
	}
	if t.warnings != nil {
		fields["warnings"] = t.warnings
	}
	about := make([]tool.Fields, len(t.series))
	for i, s := range t.series {
		about[i] = describe(s.Adjusted())
	}
	return tool.PageList(fields, "series", about, offset, tool.Room)
}
