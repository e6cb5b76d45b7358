package feed

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
	"swarm/worker/market"
)

var later = market.Day("2030-01-01")

func daily(t *testing.T, server *markettest.Server, source, name string, now time.Time) (market.Series, error) {
	t.Helper()
	symbol, err := market.Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	route := Route(server.Sources(), symbol.Venue)
	chosen := route[slices.IndexFunc(route, func(s Source) bool { return s.String() == source })]
	return chosen.Daily(t.Context(), Query{Symbol: symbol, Until: now.AddDate(0, 0, 2), Now: now})
}

func TestRecordedReplies(t *testing.T) {
	for _, c := range []struct {
		file, symbol, currency, note string
		bars                         int
		want                         market.Bar
	}{
		{"yahoo/aapl-2020", "AAPL", "USD", "", 253, market.Bar{Date: "2020-01-02", Open: 74.06, High: 75.15, Low: 73.7975, Close: 75.0875, AdjClose: 73.98847, Volume: 135480400}},
		{"yahoo/nvda-2021", "NVDA", "USD", "", 252, market.Bar{Date: "2021-02-01", Open: 13.05325, High: 13.27075, Low: 12.90275, Close: 13.237, AdjClose: 13.203491, Volume: 217204000}},
		{"yahoo/ocdo-l-gbp-pence", "OCDO.L", "GBp", "hundredths of GBP", 254, market.Bar{Date: "2020-01-02", Open: 1279.5, High: 1286.57, Low: 1258.0, Close: 1259.5, AdjClose: 1259.5, Volume: 728520}},
		{"yahoo/btc-usd-nulls", "BTC-USD", "USD", "not in coins", 366, market.Bar{Date: "2020-01-01", Open: 7194.892, High: 7254.3306, Low: 7174.9443, Close: 7200.1743, AdjClose: 7200.1743, Volume: 18565664997}},
		{"yahoo/eurusd-dst", "EURUSD=X", "USD", "", 264, market.Bar{Date: "2020-07-01", Open: 1.1233683, High: 1.1274593, Low: 1.1189187, Close: 1.1235955, AdjClose: 1.1235955, Volume: 0}},
		{"yahoo/adh-null-currency", "ADH", "", "misspelled", 253, market.Bar{Date: "2020-01-02", Open: 11.0, High: 11.0, Low: 10.22, Close: 10.38, AdjClose: 10.38, Volume: 637529}},
		{"yahoo/gs2c-de-last-bar", "GS2C.DE", "EUR", "", 5, market.Bar{Date: "2025-10-29", Open: 20.13, High: 20.15, Low: 19.786, Close: 19.948, AdjClose: 19.948, Volume: 9179}},
		{"eastmoney/kline-600519-qfq", "600519.SH", "CNY", "subtracted", 25, market.Bar{Date: "2026-10-26", Open: 1325.4, High: 1350, Low: 1324.79, Close: 1349.98, Volume: 4159900}},
		{"binance/klines-btcusdt-1d-2019", "BTC-USDT", "USDT", "", 366, market.Bar{Date: "2019-01-01", Open: 3701.23, High: 3810.16, Low: 3642, Close: 3797.14, Volume: 23741.687033}},
		{"okx/candles-btc-usdt-1h", "BTC-USDT", "USDT", "", 1, market.Bar{Date: "2024-01-30", Open: 43377.1, High: 43591.7, Low: 43220.9, Close: 43373.9, Volume: 16701.05806518}},
	} {
		t.Run(c.file, func(t *testing.T) {
			source, _, _ := strings.Cut(c.file, "/")
			s, err := daily(t, markettest.Replay(t, markettest.Recorded(t, c.file+".json")), source, c.symbol, later)
			if err != nil {
				t.Fatal(err)
			}
			got := s.Between(c.want.Date, "").Bars[0]
			if got.Volume = market.Round(got.Volume, 13); got != c.want || len(s.Bars) != c.bars || s.Currency != c.currency {
				t.Errorf("%d bars in %q with %v; want %d in %q with %v", len(s.Bars), s.Currency, got, c.bars, c.currency, c.want)
			}
			if notes := strings.Join(s.Notes, ""); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("notes are %q, want %q", notes, c.note)
			}
			if c.symbol == "EURUSD=X" && slices.ContainsFunc(s.Bars, func(b market.Bar) bool { return market.Day(b.Date).Weekday() == time.Sunday }) {
				t.Error("a summer bar fell on a Sunday")
			}
		})
	}
}

func TestNoData(t *testing.T) {
	for name, c := range map[string]struct {
		source, symbol, body string
		status               int
	}{
		"yahoo unknown":   {"yahoo", "X", `{"chart":{"result":null,"error":{"code":"Not Found"}}}`, 404},
		"yahoo empty":     {"yahoo", "X", `{"chart":{"result":[{"meta":{},"indicators":{"quote":[{}]}}]}}`, 200},
		"recorded 404":    {"yahoo", "MDLY", "yahoo/not-found.json", 404},
		"recorded empty":  {"yahoo", "AAPL", "yahoo/empty-window.json", 200},
		"eastmoney null":  {"eastmoney", "600519.SH", `{"rc":100,"data":null}`, 200},
		"eastmoney empty": {"eastmoney", "600519.SH", `{"data":{"klines":[]}}`, 200},
		"okx":             {"okx", "X-USDT", `{"code":"51001","msg":"","data":[]}`, 200},
		"binance":         {"binance", "X-USDT", `{"code":-1121,"msg":"Invalid symbol."}`, 400},
	} {
		t.Run(name, func(t *testing.T) {
			if strings.HasSuffix(c.body, ".json") {
				c.body = string(markettest.Recorded(t, c.body))
			}
			server := markettest.NewServer(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) })
			if _, err := daily(t, server, c.source, c.symbol, later); !errors.Is(err, ErrNoData) || len(server.Requests()) != 1 {
				t.Errorf("%v after %d requests", err, len(server.Requests()))
			}
		})
	}
}

func TestFaultsAreNotTakenForNoData(t *testing.T) {
	for _, c := range [][4]string{
		{"yahoo", "X", "<html>Will be right back</html>", "not the expected JSON"},
		{"yahoo", "X", `{"chart":{"result":[{"timestamp":[1]}]}}`, "time zone"},
		{"eastmoney", "600519.SH", `{"data":{"klines":["2024-01-02,1,NaN,1,1,1"]}}`, "for a number"},
		{"okx", "X-USDT", `{"code":"51000","msg":"Parameter error"}`, "51000"},
		{"binance", "X-USDT", `[[1,"2"]]`, "too short"},
	} {
		if _, err := daily(t, markettest.Replay(t, []byte(c[2])), c[0], c[1], later); err == nil || errors.Is(err, ErrNoData) || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%s gives %v, want %q", c[2], err, c[3])
		}
	}
}

func TestEachSourceGetsItsOwnSpelling(t *testing.T) {
	for _, c := range [][3]string{
		{"yahoo", "BRK.B.US", "BRK-B"}, {"yahoo", "00700.HK", "0700.HK"}, {"yahoo", "600519.SH", "600519.SS"}, {"yahoo", "TD.TO", "TD.TO"},
		{"eastmoney", "BRK.B", "105.BRK_B 106.BRK_B 107.BRK_B"}, {"eastmoney", "700.HK", "116.00700"},
		{"eastmoney", "000001.SH", "1.000001"}, {"eastmoney", "000001.SZ", "0.000001"}, {"eastmoney", "920001.BJ", "0.920001"},
	} {
		server := markettest.Replay(t, []byte("{}"))
		_, err := daily(t, server, c[0], c[1], later)
		var asked []string
		for _, r := range server.Requests() {
			if id, ok := strings.CutPrefix(r.URL.Path, "/v8/finance/chart/"); ok {
				asked = append(asked, id)
			} else if r.URL.Query().Get("fqt") == "0" {
				asked = append(asked, r.URL.Query().Get("secid"))
			}
		}
		if strings.Join(asked, " ") != c[2] || !errors.Is(err, ErrNoData) {
			t.Errorf("%s was asked for %q (%v), want %s", c[0], asked, err, c[2])
		}
	}
}

// The rows: stamped 23:00 the evening before, null, today's open, and today's last trade.
const liveChart = `{"chart":{"result":[{"meta":{"currency":"USD","exchangeTimezoneName":"America/New_York","gmtoffset":3600,"regularMarketTime":1719594000,
"currentTradingPeriod":{"regular":{"start":1719581400,"end":1719604800}}},"timestamp":[1719370800,1719495000,1719581400,1719594000],
"indicators":{"quote":[{"close":[19.738000869750977,null,20,21],"volume":[5,null,6,7]}]}}]}}`

func TestYahooDatesAndTheLiveBar(t *testing.T) {
	server := markettest.Replay(t, []byte(liveChart))
	for now, unfinished := range map[int64]bool{1719594100: true, 1719604800: false} {
		want := []market.Bar{{Date: "2024-06-26", Close: 19.738, Volume: 5}, {Date: "2024-06-28", Close: 21, Volume: 7, Unfinished: unfinished}}
		if s, err := daily(t, server, "yahoo", "X", time.Unix(now, 0)); err != nil || !slices.Equal(s.Bars, want) {
			t.Errorf("got %v, %v; want %v", s.Bars, err, want)
		}
	}
}

func TestEastmoneyVolumeAndTheLiveBar(t *testing.T) {
	server := markettest.Replay(t, []byte(`{"data":{"klines":["2024-06-28,10,11,12,9,5,55"]}}`))
	now := market.Day("2024-06-28").Add(7*time.Hour + 30*time.Minute) // Shanghai has closed, Hong Kong has not
	for symbol, want := range map[string]market.Bar{
		"600519.SH": {Date: "2024-06-28", Open: 10, High: 12, Low: 9, Close: 11, Volume: 500},
		"700.HK":    {Date: "2024-06-28", Open: 10, High: 12, Low: 9, Close: 11, Volume: 5, Unfinished: true},
	} {
		if s, err := daily(t, server, "eastmoney", symbol, now); err != nil || s.Newest() != want || s.Adjustment != market.Unadjusted {
			t.Errorf("%s: got %v, %v", symbol, s, err)
		}
	}
}

func TestCryptoHistoryArrivesAcrossPages(t *testing.T) {
	const days, day = 2100, 86_400_000
	first := market.Day("2018-01-01").UnixMilli()
	server := markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) int64 {
			n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
			return n
		}
		rows := []any{}
		for i := range int64(days) {
			if at := first + i*day; r.FormValue("symbol") == "BTCUSDT" && at >= number("startTime") && len(rows) < 1000 {
				rows = append(rows, []any{at, "1", "1", "1", itoa(i + 1), "1", at + day - 1})
			}
			// OKX goes newest first, and here in pages shorter than were asked for.
			if at := first + (days-1-i)*day; r.FormValue("bar") == "1Dutc" && at < number("after") && len(rows) < 100 && (i < 1440 || strings.Contains(r.URL.Path, "history")) {
				rows = append(rows, []string{itoa(at), "1", "1", "1", itoa(days - i), "1", "1", "1", itoa(min(i, 1))})
			}
		}
		if r.FormValue("symbol") != "" {
			markettest.JSON(w, rows)
		} else {
			markettest.JSON(w, markettest.Object{"code": "0", "data": rows})
		}
	})
	for _, source := range []string{"okx", "binance"} {
		s, err := daily(t, server, source, "BTC-USDT", time.UnixMilli(first+days*day-1000))
		if err != nil || len(s.Bars) != days {
			t.Fatalf("%s: %d bars, %v", source, len(s.Bars), err)
		}
		for i, b := range s.Bars {
			if b.Close != float64(i+1) || market.DaysBetween("2018-01-01", b.Date) != i || b.Unfinished != (i == days-1) {
				t.Fatalf("%s: bar %d is %v", source, i, b)
			}
		}
	}
}

func TestRetryAfterHoldsTheWholeSource(t *testing.T) {
	t.Parallel()
	var refused atomic.Bool
	server := markettest.NewServer(t, func(w http.ResponseWriter, _ *http.Request) {
		if refused.CompareAndSwap(false, true) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "Too Many Requests", http.StatusTooManyRequests)
			return
		}
		fmt.Fprint(w, "{}")
	})
	client := Client{}.With(server.Sources().Yahoo)
	var group sync.WaitGroup
	get := func() {
		if err := client.Get(t.Context(), "/", nil, new(any)); err != nil {
			t.Error(err)
		}
	}
	for group.Go(get); client.gate().left() <= 0 && len(server.Requests()) < 2; {
		time.Sleep(time.Millisecond)
	}
	group.Go(get)
	group.Wait()
	if got := server.Requests(); len(got) != 3 || got[1].At.Sub(got[0].At) < time.Second {
		t.Errorf("%d requests, the second after %s", len(got), got[1].At.Sub(got[0].At))
	}
}

func TestALongBanIsNotSatOutOrProvoked(t *testing.T) {
	for status, client := range map[int]Client{http.StatusTeapot: {}, http.StatusForbidden: {Ban: 10 * time.Minute}} {
		server := markettest.NewServer(t, func(w http.ResponseWriter, _ *http.Request) {
			if client.Ban == 0 {
				w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			}
			w.WriteHeader(status)
		})
		for range 2 {
			if err := client.With(server.Sources().SEC).Get(t.Context(), "/", nil, new(any)); err == nil || !strings.Contains(err.Error(), "left alone") {
				t.Errorf("got %v", err)
			}
		}
		if n := len(server.Requests()); n != 1 {
			t.Errorf("%d requests", n)
		}
	}
}

func TestADroppedConnectionAndAnEmptyReplyAreTriedAgain(t *testing.T) {
	t.Parallel()
	var count atomic.Int32
	server := markettest.NewServer(t, func(w http.ResponseWriter, _ *http.Request) {
		if n := count.Add(1); n == 1 {
			panic(http.ErrAbortHandler)
		} else if n == 3 {
			fmt.Fprint(w, "7")
		}
	})
	var got int
	if err := (Client{}).With(server.Sources().Eastmoney).Get(t.Context(), "/", nil, &got); err != nil || got != 7 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestAFailedRequestIsNotRepeatedAtOnce(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]int{http.StatusServiceUnavailable: tries, http.StatusForbidden: 1} {
		server := markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/down" {
				w.Header().Set("Retry-After", "0")
				if status == http.StatusForbidden {
					w.Header().Del("Retry-After")
				}
				w.WriteHeader(status)
			}
			fmt.Fprint(w, "{}")
		})
		client := Client{}.With(server.Sources().Yahoo)
		for range 10 {
			if err := client.Get(t.Context(), "/down", nil, new(any)); err == nil || !strings.Contains(err.Error(), strconv.Itoa(status)) {
				t.Errorf("got %v", err)
			}
		}
		if n := len(server.Requests()); n != want {
			t.Errorf("HTTP %d: %d requests, want %d", status, n, want)
		}
		if err := client.Get(t.Context(), "/up", nil, new(any)); err != nil {
			t.Errorf("another request gives %v", err)
		}
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(liveChart[len(`{"chart":{"result":[`) : len(liveChart)-len("]}}")])
	f.Add("2024-06-28,10,11,12,9,5,55")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := listingOf(market.Symbol{}).series(strings.Split(text, "\n"), later)
		if chart := (yahooChart{}); events.Decode([]byte(text), &chart) == nil {
			s, err = chart.series(later)
		}
		if _, unfit := events.Marshal(s.Adjusted()); err == nil && unfit != nil {
			t.Error(unfit)
		}
	})
}
