package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"swarm/worker/market"
)

var errEndless = errors.New("its pages do not end")

// candles are bars by the millisecond at which they open.
type candles map[int64]market.Bar

// series dates the candles in UTC.
func (c candles) series(pair string) market.Series {
	_, quote, _ := strings.Cut(pair, "-")
	s := market.Series{Currency: quote, Adjustment: market.NotNeeded}
	for _, at := range slices.Sorted(maps.Keys(c)) {
		bar := c[at]
		if bar.Date = time.UnixMilli(at).UTC().Format(time.DateOnly); len(s.Bars) > 0 && s.Newest().Date == bar.Date {
			s.Bars[len(s.Bars)-1].Extend(bar)
		} else if len(bar.Date) == len(time.DateOnly) {
			s.Bars = append(s.Bars, bar)
		}
	}
	return s
}

type okx struct{ Client }

// Daily pages backwards. A short page is not the end; one with nothing older is.
func (o okx) Daily(ctx context.Context, q Query) (market.Series, error) {
	all, oldest := candles{}, q.Until.UnixMilli()
	for page := range maxPages {
		path := "/api/v5/market/history-candles"
		if page == 0 && q.Until.After(q.Now) {
			path = "/api/v5/market/candles" // the one that is sure to have today
		}
		rows, err := o.page(ctx, path, url.Values{"instId": {q.Code}, "bar": {"1Dutc"}, "limit": {"300"}, "after": {itoa(oldest)}})
		if err != nil {
			return market.Series{}, err
		}
		asked := oldest
		for _, row := range rows {
			var at float64
			b := market.Bar{Unfinished: len(row) > 8 && row[8] == "0"}
			if err := readNumbers(row, &at, &b.Open, &b.High, &b.Low, &b.Close, &b.Volume); err != nil {
				return market.Series{}, err
			}
			all[int64(at)], oldest = b, min(oldest, int64(at))
		}
		if oldest == asked {
			return all.series(q.Code), nil
		}
	}
	return market.Series{}, errEndless
}

// page reads the errors that OKX sends with HTTP 200.
func (o okx) page(ctx context.Context, path string, query url.Values) ([][]string, error) {
	const unknownPair, tooFast = "51001", "50011"
	for try := 1; ; try++ {
		var reply struct {
			Code    string     `json:"code"`
			Message string     `json:"msg"`
			Rows    [][]string `json:"data"`
		}
		err := o.Get(ctx, path, query, &reply)
		switch {
		case reply.Code == unknownPair || refusedWith(err, unknownPair):
			return nil, ErrNoData
		case err != nil || reply.Code == "0":
			return reply.Rows, err
		case reply.Code != tooFast || try == tries:
			return nil, fmt.Errorf("error %.10q: %.100q", reply.Code, reply.Message)
		}
		o.gate().rest(2 * time.Second) // the window that it counts in
	}
}

func refusedWith(err error, code string) bool {
	status, ok := errors.AsType[statusError](err)
	return ok && bytes.Contains(status.Body, []byte(code))
}

type binance struct{ Client }

// Daily pages forwards, until a page brings nothing newer.
func (b binance) Daily(ctx context.Context, q Query) (market.Series, error) {
	const unknownPair = "-1121"
	all, start := candles{}, int64(0)
	for range maxPages {
		var rows [][]any
		query := url.Values{
			"symbol": {strings.ReplaceAll(q.Code, "-", "")}, "interval": {"1d"}, "limit": {"1000"},
			"startTime": {itoa(start)}, "endTime": {itoa(q.Until.UnixMilli())},
		}
		if err := b.Get(ctx, "/api/v3/klines", query, &rows); refusedWith(err, unknownPair) {
			return market.Series{}, ErrNoData
		} else if err != nil {
			return market.Series{}, err
		}
		asked := start
		for _, row := range rows {
			var bar market.Bar
			var opens, closes float64
			if err := readNumbers(texts(row), &opens, &bar.Open, &bar.High, &bar.Low, &bar.Close, &bar.Volume, &closes); err != nil {
				return market.Series{}, err
			}
			bar.Unfinished = int64(closes) > q.Now.UnixMilli()
			all[int64(opens)], start = bar, max(start, int64(closes)+1)
		}
		if start == asked || start > min(q.Until.UnixMilli(), q.Now.UnixMilli()) {
			return all.series(q.Code), nil
		}
	}
	return market.Series{}, errEndless
}

// texts evens out a row that mixes numbers and strings.
func texts(row []any) []string {
	cells := make([]string, len(row))
	for i, value := range row {
		if number, ok := value.(float64); ok {
			cells[i] = strconv.FormatFloat(number, 'f', -1, 64)
		} else {
			cells[i], _ = value.(string)
		}
	}
	return cells
}
