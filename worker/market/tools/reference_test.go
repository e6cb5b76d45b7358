package tools

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
	"swarm/worker/market"
)

// reference runs testdata/reference.py in the Python that SWARM_TEST_PYTHON names.
func reference(t *testing.T, args ...string) (figures object) {
	t.Helper()
	cmd := exec.Command(os.Getenv("SWARM_TEST_PYTHON"), append([]string{"testdata/reference.py"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err == nil {
		err = events.Decode(out, &figures)
	}
	if err != nil {
		t.Fatal(err)
	}
	return figures
}

// agree requires each of want's figures, to the seven digits that the tools give.
func agree(t *testing.T, what string, got, want any) {
	t.Helper()
	for name, figure := range want.(object) {
		a, isNumber := got.(object)[name].(float64)
		if b, wanted := figure.(float64); isNumber != wanted || math.Abs(a-b) > 1e-6*max(math.Abs(b), 1) {
			t.Fatalf("%s: %s is %v, and the reference has %v", what, name, got.(object)[name], figure)
		}
	}
}

// compare checks the indicators of each symbol, and a long-short portfolio of them all.
func compare(t *testing.T, a *agent, start string, symbols ...string) {
	t.Helper()
	weights, files := [][]string{append([]string{"date"}, symbols...)}, []string{}
	for _, symbol := range symbols {
		saved, _ := a.call(Prices, "series", object{"codes": []string{symbol}, "start_date": "1900-01-01"})
		files = append(files, a.path(saved["series"].([]any)[0].(object)["file"]))
		want := reference(t, "indicators", files[len(files)-1])
		got, days := a.call(Indicators, "indicators", object{"symbol": symbol, "days": 100_000, "lookback": 300})
		agree(t, symbol, got["risk"], want["risk"])
		for i, day := range want["indicators"].([]any) {
			agree(t, fmt.Sprint(symbol, " ", days[i]["date"]), days[i], day)
		}
	}
	for i := range 60 { // every ninth day, so that some are weekends
		row := []string{market.Day(start).AddDate(0, 0, 9*i).Format(time.DateOnly)}
		for j := range symbols {
			row = append(row, fmt.Sprintf("%.2f", 0.2+0.5*math.Sin(float64(i*(j+1)))))
		}
		weights = append(weights, row)
	}
	a.write("w.csv", market.CSV(weights))
	for _, fill := range []string{"open", "close"} {
		got, _ := a.call(Backtest, "series", object{"weights_file": "w.csv", "cost_bps": 25, "fill": fill})
		for name, want := range reference(t, append([]string{"backtest", a.path("w.csv"), "25", fill}, files...)...) {
			agree(t, name+" at the "+fill, got[name], want)
		}
	}
}

func TestAgainstTALibAndPandas(t *testing.T) {
	if os.Getenv("SWARM_TEST_PYTHON") == "" {
		t.Skip("set SWARM_TEST_PYTHON to a Python with TA-Lib and pandas")
	}
	t.Run("made up", func(t *testing.T) {
		compare(t, newAgent(t, markettest.Replay(t, events.Encode(markettest.Yahoo(markettest.Walk(1, "2020-01-01", 500)))), "2030-01-01"), "2020-02-01", "A")
	})
	t.Run("recorded", func(t *testing.T) {
		var files []string
		for symbol, name := range map[string]string{
			"AAPL": "nasdaq-aapl", "ICBC": "yfinance-history-1398-hk", "PINGAN": "tushare-000001-sz", "GOOGL": "yahoo-googl", "WIG": "stooq-pl-wig20",
		} {
			files = append(files, symbol, string(markettest.Recorded(t, "csv/"+name+".csv")))
		}
		a := newAgent(t, markettest.Replay(t, nil), "2030-01-01", files...)
		compare(t, a, "2022-01-08", "AAPL", "ICBC", "PINGAN")
		compare(t, a, "2015-01-05", "GOOGL")
		compare(t, a, "2023-01-05", "WIG")
	})
}
