package tools

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/worker/market"
)

func after(date string, days int) string {
	return market.Day(date).AddDate(0, 0, days).Format(time.DateOnly)
}

// everySource answers from bars, whatever dates are asked for. Each tenth bar also brings a
// filing, which reports the quarter to a month before and restates the one before that.
func everySource(w http.ResponseWriter, r *http.Request, bars []market.Bar) {
	var klines []string
	var okx, binance, facts []any
	filings := map[string][]string{}
	for i, b := range bars {
		at, price := market.Day(b.Date).UnixMilli(), market.Format(b.Close)
		klines = append(klines, b.Date+strings.Repeat(","+price, 5))
		okx = append(okx, []string{fmt.Sprint(at), price, price, price, price, "1", "1", "1", "1"})
		binance = append(binance, []any{at, price, price, price, price, "1", at + 86_399_999})
		if i%10 != 0 {
			continue
		}
		for _, end := range []string{after(b.Date, -30), after(b.Date, -44)} {
			facts = append(facts, object{"start": after(end, -90), "end": end, "val": b.Close, "filed": b.Date, "form": "10-Q"})
		}
		for name, value := range map[string]string{"accessionNumber": price, "form": "DEF 14A", "filingDate": b.Date, "reportDate": after(b.Date, 20)} {
			filings[name] = append(filings[name], value)
		}
	}
	for part, reply := range map[string]any{
		"chart/YAHOO": markettest.Yahoo(bars), "kline/get": object{"data": object{"klines": klines}}, "v3/klines": binance,
		"instId=BTC": object{"code": "0", "data": okx}, "tickers": object{"0": object{"cik_str": 1, "ticker": "YAHOO"}}, "/older": filings,
		"submissions/CIK": object{"filings": object{"recent": filings, "files": []object{{"name": "older", "filingFrom": "2000-01-01", "filingTo": "2030-01-01"}}}},
		"companyfacts":    object{"facts": object{"us-gaap": object{"Revenues": object{"units": object{"USD": facts}}}}},
	} {
		if strings.Contains(r.URL.String(), part) {
			markettest.JSON(w, reply)
			return
		}
	}
	http.NotFound(w, r)
}

// Two worlds agree up to as_of and differ after it. No result, saved file or
// journal entry may tell them apart, or hold a later date.
func TestNothingAfterAsOfReachesAResult(t *testing.T) {
	t.Parallel()
	var world atomic.Pointer[[]market.Bar]
	server := markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) { everySource(w, r, *world.Load()) })
	fetchedAt, dates, files := regexp.MustCompile(`"fetched_at":"[^"]*"`), regexp.MustCompile(`\d{4}-\d\d-\d\d`), regexp.MustCompile(`[\w.-]+/[\w.-]+\.csv`)
	symbols := []string{"FILE", "YAHOO", "600519.SH", "BTC-USDT", "ETH-USDT"}
	rapid.Check(t, func(rt *rapid.T) {
		const first, count = "2024-01-01", 40
		day := func(label string) string { return after(first, rapid.IntRange(-2, 60).Draw(rt, label)) }
		asOf, start, end, seed := day("as_of"), day("start"), day("end"), rapid.Uint64().Draw(rt, "seed")
		symbol := rapid.SampledFrom(symbols).Draw(rt, "symbol")
		var seen [2]string
		for i := range seen {
			bars, other := markettest.Walk(seed, first, count), markettest.Walk(seed+1+uint64(i), first, count)
			for j := range bars {
				if bars[j].AdjClose = bars[j].Close / float64(1+i); bars[j].Date > asOf { // in one world a dividend is to come
					bars[j], bars[j].AdjClose = other[j], other[j].Close
				}
			}
			world.Store(&bars)
			a := newAgent(t, server, asOf, "FILE", csvOf(bars))
			a.write("w.csv", fmt.Sprintf("date,%s\n%s,1\n%s,0.5\n", symbol, min(start, end), after(max(start, end), 1)))
			results := []string{
				a.text(Prices, object{"codes": []string{symbol}, "start_date": min(start, end), "end_date": max(start, end)}),
				a.text(Indicators, object{"symbol": symbol, "end_date": end}),
				a.text(Backtest, object{"weights_file": "w.csv"}),
				a.text(Filings, object{"ticker": "YAHOO", "end_date": end}),
				a.text(Statements, object{"code": "YAHOO", "period": "quarterly"}),
			}
			covered := start > first && after(start, 3) < min(end, asOf, bars[count-1].Date)
			for _, result := range results {
				if strings.Contains(result, `"status":"error"`) && (covered || !strings.Contains(result, `"no_data"`)) {
					rt.Fatalf("failed without need: %s", result)
				}
			}
			seen[i] = strings.Join(results, "\n")
			for _, name := range files.FindAllString(seen[i], -1) {
				seen[i] += a.read(name)
			}
			seen[i] = fetchedAt.ReplaceAllString(seen[i], "")
			stored, _ := a.stored.Load("prices/" + market.Key(symbol))
			if latest := slices.Max(append(dates.FindAllString(seen[i]+fetchedAt.ReplaceAllString(fmt.Sprintf("%s", stored), ""), -1), asOf)); latest > asOf {
				rt.Fatalf("%s is after %s:\n%s", latest, asOf, seen[i])
			}
		}
		if seen[0] != seen[1] {
			rt.Fatalf("what came later shows:\n%s\n\n%s", seen[0], seen[1])
		}
	})
}
