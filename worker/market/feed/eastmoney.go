package feed

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"swarm/worker/market"
)

type eastmoney struct{ Client }

// listing is how Eastmoney has a symbol.
type listing struct {
	ids      []string // to be tried in order
	currency string
	lot      float64
	zone     string
	closes   string // local time at which the day's bar is final
}

func listingOf(s market.Symbol) listing {
	china := listing{[]string{"0." + s.Code}, "CNY", 100, "Asia/Shanghai", "15:00"}
	switch s.Venue {
	case market.US: // the ticker does not tell Nasdaq from NYSE and AMEX
		code := strings.ReplaceAll(s.Code, "-", "_")
		return listing{[]string{"105." + code, "106." + code, "107." + code}, "USD", 1, "America/New_York", "16:00"}
	case market.HongKong:
		if len(s.Code) == 5 && s.Code[0] == '8' { // a renminbi counter
			return listing{[]string{"116." + s.Code}, "CNY", 1, "Asia/Hong_Kong", "16:10"}
		}
		return listing{[]string{"116." + padded(s.Code, 5)}, "HKD", 1, "Asia/Hong_Kong", "16:10"}
	case market.Shanghai:
		if china.ids = []string{"1." + s.Code}; strings.HasPrefix(s.Code, "900") { // B-shares
			china.currency = "USD"
		}
	case market.Shenzhen:
		if strings.HasPrefix(s.Code, "20") {
			china.currency = "HKD"
		}
	}
	return china
}

// Daily asks for prices as traded, since Eastmoney adjusts by subtracting dividends.
func (e eastmoney) Daily(ctx context.Context, q Query) (market.Series, error) {
	l := listingOf(q.Symbol)
	for _, id := range l.ids {
		var reply struct {
			Data struct {
				Rows []string `json:"klines"`
			} `json:"data"`
		}
		query := url.Values{
			"secid": {id}, "klt": {"101"}, "fqt": {"0"}, "beg": {"0"}, "end": {q.Until.UTC().Format("20060102")},
			"fields1": {"f1,f2,f3,f4,f5,f6"}, "fields2": {"f51,f52,f53,f54,f55,f56,f57"},
		}
		if err := e.Get(ctx, "/api/qt/stock/kline/get", query, &reply); err != nil {
			return market.Series{}, err
		}
		if len(reply.Data.Rows) > 0 {
			return l.series(reply.Data.Rows, q.Now)
		}
	}
	return market.Series{}, ErrNoData
}

func (l listing) series(rows []string, now time.Time) (market.Series, error) {
	s := market.Series{Currency: l.currency, Adjustment: market.Unadjusted}
	zone, err := time.LoadLocation(l.zone)
	if err != nil {
		return s, err
	}
	local := now.In(zone).Format("2006-01-02 15:04")
	for _, row := range rows {
		cells := strings.Split(row, ",")
		if len(cells) > 2 && (cells[2] == "-" || cells[2] == "") {
			continue
		}
		b := market.Bar{Date: cells[0], Unfinished: local < cells[0]+" "+l.closes}
		if _, err := time.Parse(time.DateOnly, b.Date); err != nil {
			return s, fmt.Errorf("a row has %.20q for a date", b.Date)
		}
		if err := readNumbers(cells[1:], &b.Open, &b.Close, &b.High, &b.Low, &b.Volume); err != nil {
			return s, err
		}
		if b.Volume *= l.lot; b.Close < 0 {
			s.Adjustment = market.Subtracted
			s.Notes = []string{"the source subtracted dividends from past prices, so they are not those that were traded"}
		}
		s.Bars = append(s.Bars, b)
	}
	s.Bars = market.Ordered(s.Bars)
	return s, nil
}
