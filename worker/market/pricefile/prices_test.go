package pricefile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
	"swarm/worker/market"
)

func read(t *testing.T, content string) market.Series {
	t.Helper()
	s, err := Read(strings.NewReader(content), "ACME.US")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRecordedFiles(t *testing.T) {
	for name, c := range map[string]struct {
		bars int
		want market.Bar
	}{
		"eia-wti-daily":            {-1, market.Bar{Date: "2020-04-20", Close: -36.98}},
		"investing-3037-etf":       {-1, market.Bar{Date: "2025-01-20", Open: 20, High: 20.4, Low: 20, Close: 20.24, Volume: 1_150_000}},
		"investing-sp500":          {-1, market.Bar{Date: "2025-05-02", Open: 5645.88, High: 5700.7, Low: 5642.28, Close: 5686.67}},
		"nasdaq-aapl":              {-1, market.Bar{Date: "2026-03-10", Open: 257.645, High: 262.48, Low: 256.95, Close: 260.83, Volume: 30590770}},
		"stooq-pl-wig20":           {-1, market.Bar{Date: "2022-12-09", Open: 1730.18, High: 1735.76, Low: 1717, Close: 1730.16, Volume: 15019500}},
		"tradingview-hourly":       {4, market.Bar{Date: "2023-01-04", Open: 1.05456, High: 1.06351, Low: 1.05452, Close: 1.06057, Volume: 377969}},
		"tushare-000001-sz":        {-1, market.Bar{Date: "2023-03-30", Open: 12.55, High: 12.71, Low: 12.41, Close: 12.68, AdjClose: 12.68, Volume: 82454624}},
		"yahoo-googl":              {-1, market.Bar{Date: "2010-01-04", Open: 313.788788, High: 315.070068, Low: 312.432434, Close: 313.68869, AdjClose: 313.68869, Volume: 3908400}},
		"yfinance-history-1398-hk": {-2, market.Bar{Date: "2022-01-03", Open: 4.449999809265137, High: 4.449999809265137, Low: 4.400000095367432, Close: 4.420000076293945, AdjClose: 3.766467809677124, Volume: 42688622}},
		"yfinance-multirow-aapl":   {-3, market.Bar{Date: "2020-01-02", Open: 71.72101896406637, High: 72.77659819422657, Low: 71.46681225027338, Close: 72.71607208251953, Volume: 135480400}},
	} {
		t.Run(name, func(t *testing.T) {
			content := string(markettest.Recorded(t, "csv/"+name+".csv"))
			if c.bars < 0 { // one for each line but so many
				c.bars += strings.Count(strings.TrimSpace(content), "\n") + 1
			}
			s := read(t, content)
			if got := s.Between(c.want.Date, c.want.Date).Bars; len(s.Bars) != c.bars || !slices.Equal(got, []market.Bar{c.want}) {
				t.Errorf("%d bars with %v; want %d with %v", len(s.Bars), got, c.bars, c.want)
			}
		})
	}
}

func TestTushareReturnsMatchItsOwnChangeColumn(t *testing.T) {
	content := markettest.Recorded(t, "csv/tushare-000001-sz.csv")
	bars := read(t, string(content)).Adjusted().Bars
	for i, line := range strings.Split(strings.TrimSpace(string(content)), "\n")[2:] {
		var percent float64
		if _, err := fmt.Sscan(strings.Split(line, ",")[9], &percent); err != nil {
			t.Fatal(err)
		}
		if got := 100 * (bars[i+1].Close/bars[i].Close - 1); got < percent-0.01 || got > percent+0.01 {
			t.Errorf("%s: %v%%, and the file says %v%%", bars[i+1].Date, got, percent)
		}
	}
}

var relatives = map[string]string{
	"plain":             "Date,Open,High,Low,Close,Volume\n2024-01-12,1000.5,1020,990,1010.25,1500\n2024-01-15,1011,1030,1005,1025.5,2000000\n",
	"order and case":    "VOLUME, close ,DATE,low,HIGH,open\r\n2000000,1025.5,2024/1/15,1005,1030,1011\r\n\r\n,,,,,\r\n1500,1010.25,2024/1/12,990,1020,1000.5",
	"german":            "\ufeffsep=;\nDatum;Eröffnung;Hoch;Tief;Schluss;Volumen\n12.01.2024;1.000,5;1.020;990;1.010,25 €;1.500\n15.01.2024;1011;1030;1005;1025,5;2.000.000\n",
	"title and totals":  "ACME, daily\n\nDate\tOpen\tHigh\tLow\tClose (USD)\tVol.\n\tUSD\tUSD\tUSD\tUSD\tshares\n\"Jan 12, 2024\"\t1,000.50\t1020\t990\t$1,010.25\t1.5K\n15-Jan-24\t1011\t1030\t1005\t1025.5\t2M\nTotal\t\t\t\t\t2001500\nSource: made up\n",
	"akshare":           "日期,股票代码,开盘,收盘,最高,最低,成交量,成交额\n2024年1月12日,600519,1000.5,1010.25,1020,990,15,1510000\n2024-01-15,600519,1011,１０２５．５,1030,1005,20000,2040000000\n",
	"akshare hong kong": "日期,开盘,收盘,最高,最低,成交量,成交额\n2024-01-12,1000.5,1010.25,1020,990,1500,1510000\n2024-01-15,1011,1025.5,1030,1005,2000000,2040000000\n",
	"short chinese":     "日期,收盘,开盘,高,低,交易量,涨跌幅\n2024-1-15,1025.5,1011,1030,1005,2.00M,1.51%\n2024-1-12,1010.25,1000.5,1020,990,1.50K,0.10%\n",
	"hong kong":         "日期,收市,開市,高,低,成交量\n2024-1-15,1025.5,1011,1030,1005,2.00M\n2024-1-12,1010.25,1000.5,1020,990,1.50K\n",
	"short german":      "Datum;Zuletzt;Eröffn.;Hoch;Tief;Vol.\n15.01.2024;1.025,50;1011;1030;1005;2,00M\n12.01.2024;1.010,25;1.000,50;1020;990;1,50K\n",
	"tushare":           ",ts_code,trade_date,open,high,low,close,vol\n0,000001.SZ,20240115,1011,1030,1005,1025.5,20000\n1,000001.SZ,20240112,1000.5,1020,990,1010.25,15\n",
	"null and repeat":   "Date,Open,High,Low,Close,Volume\n1/11/24,null,null,null,null,null\n1/12/24,1000.5,1020,990,1010.25,1500\n1/15/24,1011,1030,1005,1025.5,2000000\n1/15/24,1011,1030,1005,1025.5,2000000\n",
	"short years":       "Date,Open,High,Low,Close,Volume\n24-01-12,1000.5,1020,990,1010.25,1500\n24-01-15,1011,1030,1005,1025.5,2000000\n",
	"spreadsheet days":  "Date,Open,High,Low,Close,Volume\r45303,1000.5,1020,990,1010.25,1.5E3\r45306,1011,1030,1005,1025.5,2000000\r",
	"evening stamps":    "time,open,high,low,close,Volume\n1705010400,1000.5,1020,990,1010.25,1500\n1705269600000,1011,1030,1005,1025.5,2000000\n",
	"several in rows":   "<TICKER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>\nACME,20240112,000000,1000.5,1020,990,1010.25,1500\nZED,20240112,000000,1,1,1,1,1\nACME,20240115,000000,1011,1030,1005,1025.5,2000000\n",
	"several columns":   "Price,Close,Close,High,Low,Open,Volume\nTicker,ZED,ACME,ACME,ACME,ACME,ACME\nDate,,,,,,\n2024-01-12 00:00:00+08:00,1,1010.25,1020,990,1000.5,1500\n2024-01-15 00:00:00+08:00,1,1025.5,1030,1005,1011,2000000\n",
	"intraday": "Date,Time,Open,High,Low,Close,Volume\n01/15/2024,1:00 PM,1020,1030,1015,1025.5,1000000\n01/15/2024,9:30 AM,1011,1021,1005,1020,1000000\n" +
		"01/12/2024,1:00 PM,995,1020,994,1010.25,1000\n01/12/2024,9:30 AM,1000.5,1001,990,995,500\n",
}

func TestRelativesReadAlike(t *testing.T) {
	want := []market.Bar{
		{Date: "2024-01-12", Open: 1000.5, High: 1020, Low: 990, Close: 1010.25, Volume: 1500},
		{Date: "2024-01-15", Open: 1011, High: 1030, Low: 1005, Close: 1025.5, Volume: 2_000_000},
	}
	for name, content := range relatives {
		t.Run(name, func(t *testing.T) {
			if got := read(t, content).Bars; !slices.Equal(got, want) {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAFileOfAnotherSymbolIsPointedOut(t *testing.T) {
	for _, layout := range []string{"Date,Symbol,Close\n2024-01-12,%s,5\n", "Price,Close\nTicker,%s\nDate,\n2024-01-12,5\n",
		"Price,Close,Mine\nTicker,%s,\nDate,,\n2024-01-12,5,1\n"} {
		if notes := read(t, fmt.Sprintf(layout, "ZED")).Notes; len(notes) != 1 || !strings.Contains(notes[0], "ZED") {
			t.Errorf("%q has the notes %q", layout, notes)
		}
		if notes := read(t, fmt.Sprintf(layout, "acme")).Notes; notes != nil {
			t.Errorf("%q has the notes %q", layout, notes)
		}
	}
}

func TestTheHeaderSettlesDayAndMonth(t *testing.T) {
	for hint, want := range map[string]string{"DD/MM/YYYY": "2024-02-01", "mm/dd/yyyy": "2024-01-02"} {
		if got := read(t, "Date ("+hint+"),Close\n01/02/2024,5\n").Newest().Date; got != want {
			t.Errorf("%s: got %s, want %s", hint, got, want)
		}
	}
}

func TestForwardAdjustedFilesAreKnownByTheirNegativePrices(t *testing.T) {
	s := read(t, "日期,收盘,成交量,成交额\n2004-01-02,-3,7,70\n2010-01-04,0.1,7,140\n2023-01-03,30,7,217\n2024-01-02,40,7,280\n")
	if s.Adjustment != market.Subtracted || s.Newest().Volume != 7 {
		t.Errorf("got %+v", s)
	}
}

func TestBadFilesSayWhy(t *testing.T) {
	for content, want := range map[string]string{
		"":                                                    "empty",
		"\xc8\xd5\xc6\xda,\xca\xd5\n":                         "not UTF-8",
		"D\x00a\x00":                                          "not UTF-8",
		"<html>Get your apikey</html>":                        "no header",
		"Date,Open\n2024-01-02,1\n":                           "closing price",
		"Date,Close\n01/02/2024,1\n":                          `"Date (DD/MM/YYYY)"`,
		"Date,Close\n2024-02-30,1\n":                          `line 2: "2024-02-30" is not a date`,
		"Date,Close\n20240102,1\n202400103,2\n":               `line 3: "202400103" is not a date`,
		"Date,Close\n,1\n":                                    "line 2",
		"Date,Close\nsoon,1\n2024-01-02,1\n":                  `line 2: "soon" is not a date`,
		"Date,Close\n13/01/2024,1\n01/14/2024,1\n":            "line 3",
		"Date,Close\n2024-01-02,inf\n":                        `"inf" under "Close" is not a number`,
		"Date,Close\n2024-01-02,1,234.50\n":                   "put quotes",
		"Date;Close\n2024-01-02;1.234\n":                      "decimals or thousands",
		"Date;Close\n2024-01-02;1,5\n2024-01-03;1.5\n":        "line 3",
		"Date,Close\n2024-01-02,1\n2024-01-02,2\n":            "lines 2 and 3",
		"Date,Close,Close\n2024-01-02,1,2\n":                  "two columns",
		"Date,Close,Volume\n2024-01-02,15,9\n2024-01-03,1":    "cut off",
		"Date,Close,Note\n2024-01-02,1,\"a\n2024-01-03,2,b\n": "not closed",
		"Date,Symbol,Close\n2024-01-02,A,1\n2024-01-02,B,2\n": "(A, B), and ACME.US is not among them",
	} {
		if s, err := Read(strings.NewReader(content), "ACME.US"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want an error with %q", content, s.Bars, err, want)
		}
	}
}

func TestWeights(t *testing.T) {
	want := []market.Target{{Date: "2024-01-12", Weights: []float64{0.5, -0.25}}, {Date: "2024-01-15", Weights: []float64{0, 1}}}
	for _, content := range []string{
		"date,A,700.HK\n2024-01-12,0.5,-0.25\n2024-01-15,,1\n",
		",A,700.HK,cash\n2024-01-15,0,1,0\n2024-01-12,50%,-25%,0.75\n",
		"Date;Symbol;Weight\n12.01.2024;A;0,5\n12.01.2024;700.HK;-0,25\n15.01.2024;0700.hk;1\n",
	} {
		symbols, got, err := ReadWeights(strings.NewReader(content))
		if err != nil || !slices.Equal(symbols, []string{"A", "700.HK"}) || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v, %v, %v", content, symbols, got, err)
		}
	}
	for content, want := range map[string]string{
		"date,A,B\n2024-01-12,60,40\n":           "not 50",
		"date,weight\n2024-01-12,1\n":            "date,symbol,weight",
		"date,A\n2024-01-12,1\n2024-01-12,0.5\n": "second weight",
		"date,A\n":                               "no row",
	} {
		if _, _, err := ReadWeights(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want an error with %q", content, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range relatives {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if _, targets, err := ReadWeights(strings.NewReader(content)); err == nil {
			events.Encode(targets) // panics on NaN
		}
		s, err := Read(strings.NewReader(content), "ACME")
		if err != nil {
			return
		}
		events.Encode(s.Adjusted())
		for i, b := range s.Bars {
			if _, err := time.Parse(time.DateOnly, b.Date); err != nil || i > 0 && b.Date <= s.Bars[i-1].Date {
				t.Fatalf("bar %d is dated %q", i, b.Date)
			}
		}
	})
}

func BenchmarkMillionRows(b *testing.B) {
	for name, shape := range map[string]struct {
		step   time.Duration
		layout string
		row    string
	}{
		"minutes":         {time.Minute, time.DateTime, "%s,%d.25,210.75,99.5,%[2]d.5,1234567\n"},
		"days":            {24 * time.Hour, time.DateOnly, "%s,%d.25,210.75,99.5,%[2]d.5,1234567\n"},
		"european_newest": {-time.Minute, "02.01.2006 15:04", "%s;%d,25;210,75;99,5;%[2]d,5;1234567\n"},
	} {
		b.Run(name, func(b *testing.B) {
			content := []byte(strings.ReplaceAll("Date,Open,High,Low,Close,Volume\n", ",", shape.row[2:3]))
			for i, at := 0, market.Day("2000-01-01"); i < 1_000_000; i, at = i+1, at.Add(shape.step) {
				content = fmt.Appendf(content, shape.row, at.Format(shape.layout), 100+i%100)
			}
			path := filepath.Join(b.TempDir(), "prices.csv")
			if err := os.WriteFile(path, content, 0o600); err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(len(content)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := ReadFile(path, "ACME"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
