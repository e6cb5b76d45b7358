package feed

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"swarm/worker/market"
)

type yahoo struct{ Client }

type yahooChart struct {
	Meta struct {
		Currency  string `json:"currency"`
		Exchange  string `json:"exchangeName"`
		Type      string `json:"instrumentType"`
		Zone      string `json:"exchangeTimezoneName"`
		LastTrade int64  `json:"regularMarketTime"`
		Period    struct {
			Regular struct {
				Start int64 `json:"start"`
				End   int64 `json:"end"`
			} `json:"regular"`
		} `json:"currentTradingPeriod"`
	} `json:"meta"`
	Timestamps []int64 `json:"timestamp"`
	Indicators struct {
		Quote    []map[string][]*float64 `json:"quote"`
		Adjusted []map[string][]*float64 `json:"adjclose"`
	} `json:"indicators"`
}

func yahooSymbol(s market.Symbol) string {
	switch s.Venue {
	case market.HongKong:
		return padded(s.Code, 4) + ".HK"
	case market.Shanghai:
		return s.Code + ".SS"
	case market.Shenzhen:
		return s.Code + ".SZ"
	}
	return s.Code
}

func (y yahoo) Daily(ctx context.Context, q Query) (market.Series, error) {
	const year1900 = "-2208988800"
	var reply struct {
		Chart struct {
			Result []yahooChart `json:"result"`
		} `json:"chart"`
	}
	query := url.Values{"interval": {"1d"}, "period1": {year1900}, "period2": {itoa(q.Until.Unix())}, "events": {"div|split"}}
	if err := y.Get(ctx, "/v8/finance/chart/"+url.PathEscape(yahooSymbol(q.Symbol)), query, &reply); err != nil {
		return market.Series{}, err
	}
	if len(reply.Chart.Result) == 0 || len(reply.Chart.Result[0].Timestamps) == 0 {
		return market.Series{}, ErrNoData
	}
	return reply.Chart.Result[0].series(q.Now)
}

func (c *yahooChart) series(now time.Time) (market.Series, error) {
	zone, err := time.LoadLocation(c.Meta.Zone)
	if err != nil || c.Meta.Zone == "" {
		return market.Series{}, fmt.Errorf("its reply names no known time zone (%.40q), so the bars cannot be dated", c.Meta.Zone)
	}
	s := market.Series{Adjustment: market.Splits, Notes: c.notes()}
	if len(c.Meta.Currency) <= 4 {
		s.Currency = c.Meta.Currency
	}
	if c.Meta.Type == "CRYPTOCURRENCY" || c.Meta.Type == "CURRENCY" {
		s.Adjustment = market.NotNeeded
	}
	value := func(groups []map[string][]*float64, name string, i int) float64 {
		if len(groups) == 0 || i >= len(groups[0][name]) || groups[0][name][i] == nil {
			return 0
		}
		return *groups[0][name][i]
	}
	quote := c.Indicators.Quote
	for i, at := range c.Timestamps {
		bar := market.Bar{
			Date: c.date(at, zone), Volume: value(quote, "volume", i), AdjClose: denoise(value(c.Indicators.Adjusted, "adjclose", i)),
			Open: denoise(value(quote, "open", i)), High: denoise(value(quote, "high", i)),
			Low: denoise(value(quote, "low", i)), Close: denoise(value(quote, "close", i)),
		}
		if bar.Close != 0 && len(bar.Date) == len(time.DateOnly) {
			s.Bars = append(s.Bars, bar)
		}
	}
	if s.Bars = market.Ordered(s.Bars); len(s.Bars) > 0 {
		last := &s.Bars[len(s.Bars)-1]
		last.Unfinished = c.unfinished(last.Date, now.In(zone))
		if last.AdjClose == 0 && s.HasAdjClose() { // the live row may lack it
			last.AdjClose = last.Close
		}
	}
	return s, nil
}

// date is the exchange's. A bar that opens at 22:00 or 23:00 belongs to the next
// day, but a live one that carries the time of the last trade does not.
func (c *yahooChart) date(at int64, zone *time.Location) string {
	local := time.Unix(at, 0).In(zone)
	if local.Hour() >= 22 && local.Minute() == 0 && local.Second() == 0 && at != c.Meta.LastTrade {
		local = local.AddDate(0, 0, 1)
	}
	return local.Format(time.DateOnly)
}

// unfinished goes by the trading hours, which are the current or the next ones.
func (c *yahooChart) unfinished(date string, now time.Time) bool {
	hours := c.Meta.Period.Regular
	opens := c.date(hours.Start, now.Location())
	if opens == date {
		return now.Unix() < hours.End
	}
	return opens < date && date >= now.Format(time.DateOnly)
}

func (c *yahooChart) notes() []string {
	var notes []string
	if whole := map[string]string{"GBp": "GBP", "ZAc": "ZAR", "ILA": "ILS"}[c.Meta.Currency]; whole != "" {
		notes = append(notes, fmt.Sprintf("prices are in %s, hundredths of %s", c.Meta.Currency, whole))
	}
	if c.Meta.Exchange == "YHD" {
		notes = append(notes, "Yahoo lists this symbol on no real exchange, so it may be misspelled and the prices those of something else")
	}
	if c.Meta.Type == "CRYPTOCURRENCY" {
		notes = append(notes, "volume is in the currency, not in coins")
	}
	return notes
}

// denoise gives 19.738 for 19.738000869750977: Yahoo keeps prices in 32 bits.
func denoise(price float64) float64 {
	short, err := strconv.ParseFloat(strconv.FormatFloat(price, 'g', -1, 32), 64)
	if err != nil || !market.Finite(short) {
		return 0
	}
	return short
}
