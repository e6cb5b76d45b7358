package tools

import (
	"net/http"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
	"swarm/worker/market"
)

func csvOf(bars []market.Bar) string { return market.CSV(market.Series{Bars: bars}.Table(true)) }

func TestPricesArePagedAndSavedWhole(t *testing.T) {
	bars := markettest.Walk(1, "2020-01-01", 700)
	server := markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/NVDA") {
			http.NotFound(w, r)
			return
		}
		markettest.JSON(w, markettest.Yahoo(bars))
	})
	a := newAgent(t, server, "2030-01-01", "=cmd|a/../b", csvOf(bars[:2]))
	result, got := a.call(Prices, "bars", object{"codes": []string{"NVDA.US", "=cmd|a/../b", "NONE.TO"}, "start_date": "2000-01-01"})
	if len(got) != 702 || result["data_as_of"] != bars[699].Date {
		t.Fatalf("%d bars as of %v", len(got), result["data_as_of"])
	}
	for i, b := range bars {
		if got[i]["date"] != b.Date || got[i]["close"] != b.Close {
			t.Fatalf("bar %d is %v, want %v", i, got[i], b)
		}
	}
	series := result["series"].([]any)
	if saved := a.read(series[0].(object)["file"]); strings.Count(saved, "\n") != 701 || !strings.HasPrefix(saved, "date,open,high,low,close,adj_close,volume\n2020-01-01,") {
		t.Errorf("saved %.200s", saved)
	}
	if file := series[1].(object)["file"]; file != "prices/_CMD_A_.._B_2020-01-01_2020-01-02.csv" || a.read(file) != csvOf(bars[:2]) {
		t.Errorf("%s holds %s", file, a.read(file))
	}
	swarmtest.Contains(t, string(events.Encode(result)), `"symbol":"NONE.TO"`, "stale")
	swarmtest.Contains(t, a.text(Prices, object{"codes": []string{"nvda"}, "end_date": "2019-01-01"}), `"no_data"`, "there are bars from 2020-01-01")
	swarmtest.Contains(t, a.text(Prices, object{"codes": []string{"NVDA"}, "end_date": "yesterday"}), `"bad_arguments"`)
	if n := len(server.Requests()); n != 2 {
		t.Errorf("%d requests for two symbols, one of which does not exist", n)
	}
}

func TestFallbackTakesTheWholeSeriesFromTheNextSource(t *testing.T) {
	server := markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "klines"):
			w.WriteHeader(http.StatusUnavailableForLegalReasons)
		case r.FormValue("secid") == "106.IBM":
			markettest.JSON(w, object{"data": object{"klines": []string{"2024-01-02,100,100,100,100,1", "2024-01-03,50,50,50,50,1"}}})
		case strings.HasSuffix(r.URL.Path, "/IBM"):
			w.WriteHeader(http.StatusForbidden)
		default:
			markettest.JSON(w, object{"code": "0"})
		}
	})
	a := newAgent(t, server, "2024-01-03")
	swarmtest.Contains(t, a.text(Indicators, object{"symbol": "IBM"}), `"source":"eastmoney"`, `"adjustment":"none"`, "not adjusted", "may be a split", `"sma_20":null`)
	swarmtest.Contains(t, a.text(Indicators, object{"symbol": "BTC-USDT"}), `"failed"`, "okx: no bars", "binance: HTTP 451")
}

func TestNegativePricesGiveNoReturns(t *testing.T) {
	a := newAgent(t, markettest.Replay(t, nil), "2020-04-22", "WTI", "Date,Price\n2020-04-17,18.31\n2020-04-20,-36.98\n2020-04-21,8.91\n2020-04-22,13.64\n")
	if text := a.text(Indicators, object{"symbol": "WTI"}); strings.Contains(text, "return_pct") || !strings.Contains(text, "-36.98 on 2020-04-20") {
		t.Error(text)
	}
	swarmtest.Contains(t, a.text(Indicators, object{"symbol": "WTI", "lookback": 1}), `"return_pct":53.08642`)
	a.write("w.csv", "date,WTI\n2020-04-17,1\n")
	swarmtest.Contains(t, a.text(Backtest, object{"weights_file": "w.csv"}), `"status":"error"`, "-36.98 on 2020-04-20")
}

func TestBacktestAllowsForASplitAndSkipsAnUnfinishedBar(t *testing.T) {
	a := newAgent(t, markettest.Replay(t, nil), "2024-01-05", "A", `date,open,close,adj close
2024-01-02 16:00,100,100,50
2024-01-03 10:00,100,100,50
2024-01-03 16:00,100,110,55
2024-01-04 16:00,55,60,60
2024-01-05 10:00,60,999,999
`)
	a.write("w.csv", "date,A\n2024-01-02,0.5\n2024-01-04,1\n")
	result, _ := a.call(Backtest, "series", object{"weights_file": "w.csv", "cost_bps": 0})
	if got := a.read(result["equity_curve"]); got != "date,strategy,buy_and_hold\n2024-01-02,1,1\n2024-01-03,1.05,1.1\n2024-01-04,1.1,1.2\n" {
		t.Errorf("the curve is\n%s", got)
	}
	swarmtest.Contains(t, string(events.Encode(result)), `"return_pct":10,`, `"return_pct":20,`, `"turnover":0.5`, "were not filled")
}
