package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"swarm/worker/market/feed"
	"swarm/worker/market/sec"
	"swarm/worker/tool"
)

type filingsInput struct {
	Ticker    string `json:"ticker" jsonschema:"Like NVDA or BRK.B, or the SEC's number, like CIK320193."`
	Form      string `json:"form,omitzero" jsonschema:"Like 10-K, or several: 10-K,10-Q. Amendments are included. Default: all."`
	StartDate string `json:"start_date,omitzero" jsonschema:"YYYY-MM-DD, the earliest day of filing."`
	EndDate   string `json:"end_date,omitzero" jsonschema:"YYYY-MM-DD, the latest day of filing."`
	tool.Offset
}

func getFilings(ctx context.Context, c call, in filingsInput) (any, error) {
	if err := checkDates(in.StartDate, in.EndDate); err != nil {
		return nil, err
	}
	cik, err := c.desk.CIK(ctx, in.Ticker)
	if err != nil {
		return nil, err
	}
	query := in
	query.Offset = tool.Offset{}
	last := tool.Keep(c.Env, func() *atomic.Pointer[filingList] { return &atomic.Pointer[filingList]{} })
	list := last.Load()
	if list == nil || list.query != query {
		list = &filingList{query: query}
		if list.filings, err = findFilings(ctx, c, cik, in); err != nil {
			return nil, err
		}
		last.Store(list)
	}
	fields := tool.Fields{"ticker": in.Ticker, "cik": cik, "source": "sec", "data_as_of": list.filings[0].Filed}
	return tool.PageList(fields, "filings", list.filings, in.Offset.Offset, tool.Room)
}

// filingList is an attempt's latest answer. Its next page should not read all of a large company's filings again.
type filingList struct {
	query   filingsInput
	filings []sec.Filing
}

func findFilings(ctx context.Context, c call, cik int, in filingsInput) ([]sec.Filing, error) {
	filings, err := c.desk.Filings(ctx, cik, in.StartDate, in.EndDate)
	if err != nil {
		return nil, err
	}
	all := len(filings)
	if all == 0 {
		return nil, fmt.Errorf("%w: the company has no filings in that time, up to %s", feed.ErrNoData, c.today(in.EndDate))
	}
	if plain := strings.NewReplacer("-", "", " ", ""); in.Form != "" {
		forms := strings.Split(strings.ToUpper(plain.Replace(in.Form)), ",")
		filings = slices.DeleteFunc(filings, func(f sec.Filing) bool {
			form := plain.Replace(f.Form)
			return !slices.Contains(forms, form) && !slices.Contains(forms, strings.TrimSuffix(form, "/A"))
		})
	}
	if len(filings) == 0 {
		return nil, fmt.Errorf("%w: none of the company's %d filings in that time is of such a form", feed.ErrNoData, all)
	}
	return slices.Clone(filings), nil // without the room of those left out
}

type statementInput struct {
	Code      string `json:"code" jsonschema:"Like NVDA or BRK.B, or the SEC's number, like CIK320193."`
	Statement string `json:"statement,omitzero" jsonschema:"income (the default), balance or cashflow."`
	Period    string `json:"period,omitzero" jsonschema:"annual (the default) or quarterly."`
	tool.Offset
}

func getStatement(ctx context.Context, c call, in statementInput) (any, error) {
	asked := strings.NewReplacer("_", "", " ", "", "-", "").Replace(strings.ToLower(cmp.Or(in.Statement, sec.Income)))
	kind := slices.IndexFunc(sec.Statements, func(name string) bool { return strings.HasPrefix(asked, name) })
	period := map[string]string{"": "annual", "annual": "annual", "quarter": "quarterly", "quarterly": "quarterly"}[strings.ToLower(in.Period)]
	if kind < 0 || period == "" {
		return nil, badArguments("statement must be income, balance or cashflow, and period must be annual or quarterly")
	}
	cik, err := c.desk.CIK(ctx, in.Code)
	if err != nil {
		return nil, err
	}
	facts, err := c.desk.Facts(ctx, cik)
	if err != nil {
		return nil, err
	}
	periods := facts.Statement(sec.Statements[kind], period == "quarterly")
	if len(periods) == 0 {
		return nil, fmt.Errorf("%w: the company had filed no such statement under US GAAP by %s; the SEC's figures begin in 2009, and those under IFRS are not read", feed.ErrNoData, c.desk.Date)
	}
	fields := tool.Fields{
		"code": in.Code, "cik": cik, "source": "sec", "statement": sec.Statements[kind], "period": period, "currency": facts.Currency(),
		"data_as_of": slices.MaxFunc(periods, func(a, b sec.Period) int { return strings.Compare(a.Filed, b.Filed) }).Filed,
		"method": "values as last restated; a line that was not filed is left out. Those under derived were calculated: a quarter as the difference of two " +
			"year-to-date figures (only roughly right per share), free cash flow as operating cash flow less capital expenditure. " +
			"Per-share figures of periods not refiled since a split are on the old number of shares",
	}
	return tool.PageList(fields, "periods", periods, in.Offset.Offset, tool.Room)
}
