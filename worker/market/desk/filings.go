package desk

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"swarm/worker/market"
	"swarm/worker/market/sec"
)

// known is where as_of is enforced for filings: by the day of filing, not the period.
func (d *Desk) known(filed string) bool { return d.AsOf == "" || filed != "" && filed <= d.AsOf }

func (d *Desk) admitFilings(filings []sec.Filing) []sec.Filing {
	filings = slices.DeleteFunc(filings, func(f sec.Filing) bool { return !d.known(f.Filed) })
	for i := range filings {
		if !d.known(filings[i].Period) { // a proxy statement is dated by its meeting
			filings[i].Period = ""
		}
	}
	return filings
}

// CIK finds the SEC's number for a US ticker. A number stands for itself, which reaches companies that are no longer listed.
func (d *Desk) CIK(ctx context.Context, ticker string) (int, error) {
	if number, ok := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(ticker)), "CIK"); ok {
		if cik, err := strconv.Atoi(strings.TrimSpace(number)); err == nil && cik > 0 {
			return cik, nil
		}
	}
	symbol, err := market.Parse(ticker)
	if err != nil || symbol.Venue != market.US {
		return 0, noData(fmt.Sprintf("%.40q is not a US ticker; the SEC has US listings only, written like NVDA, BRK.B or CIK320193", ticker))
	}
	tickers, err := shared(ctx, d, "sec/tickers", sec.Edgar(d.Sources.SEC).Tickers)
	if err == nil && tickers[symbol.Code] == 0 {
		err = noData(fmt.Sprintf("the SEC's list of current tickers has no %s; a company that has left it is reached by its number, like CIK320193", symbol.Code))
	}
	return tickers[symbol.Code], err
}

// Filings lists a company's filings between two dates, newest first. An empty date is no bound.
// Older pages are fetched only where they reach into that time.
func (d *Desk) Filings(ctx context.Context, cik int, from, to string) ([]sec.Filing, error) {
	edgar := sec.Edgar(d.Sources.SEC)
	recent, err := shared(ctx, d, fmt.Sprintf("sec/filings/%d", cik), func(ctx context.Context) (sec.Submissions, error) {
		all, err := edgar.Submissions(ctx, cik)
		all.Filings = d.admitFilings(all.Filings)
		all.Older = slices.DeleteFunc(all.Older, func(page sec.Page) bool { return !d.known(page.From) })
		return all, err
	})
	if err != nil {
		return nil, err
	}
	filings := recent.Filings
	for i, page := range recent.Older {
		if page.To < from || to != "" && page.From > to {
			continue
		}
		older, err := shared(ctx, d, fmt.Sprintf("sec/filings/%d/%d", cik, i), func(ctx context.Context) ([]sec.Filing, error) {
			older, err := edgar.Older(ctx, cik, page)
			return d.admitFilings(older), err
		})
		if err != nil {
			return nil, fmt.Errorf("the older filings, from %s on, could not be had; a later start_date leaves them out: %w", page.From, err)
		}
		filings = append(filings, older...)
	}
	slices.SortStableFunc(filings, func(a, b sec.Filing) int { return strings.Compare(b.Filed, a.Filed) })
	return slices.DeleteFunc(filings, func(f sec.Filing) bool { return f.Filed < from || to != "" && f.Filed > to }), nil
}

// Facts gives a company's figures, without those filed or restated after as_of.
func (d *Desk) Facts(ctx context.Context, cik int) (sec.Facts, error) {
	return shared(ctx, d, fmt.Sprintf("sec/facts/%d", cik), func(ctx context.Context) (sec.Facts, error) {
		facts, err := sec.Edgar(d.Sources.SEC).Facts(ctx, cik)
		for _, units := range facts {
			for unit, list := range units {
				units[unit] = slices.DeleteFunc(list, func(f sec.Fact) bool { return !d.known(f.Filed) || !d.known(f.End) })
			}
		}
		return facts, err
	})
}
