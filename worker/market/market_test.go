package market

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSpellingsOfASymbolMeet(t *testing.T) {
	for want, spellings := range map[Symbol]string{
		{US, "NVDA"}:         "NVDA nvda NVDA.US",
		{US, "BRK-B"}:        "BRK.B BRK-B BRK.B.US",
		{HongKong, "700"}:    "700.HK 0700.HK 00700.hk",
		{Shanghai, "600519"}: "600519.SH 600519.SS",
		{Shanghai, "000001"}: "000001.SH",
		{Shenzhen, "000001"}: "000001.SZ",
		{Crypto, "BTC-USDT"}: "BTC-USDT btc/usdt BTC",
		{US, "BTC"}:          "BTC.US",
		{Other, "BTC-USD"}:   "BTC-USD",
		{Other, "OCDO.L"}:    "OCDO.L",
		{Other, "^GSPC"}:     "^GSPC",
		{Other, "EURUSD=X"}:  "EURUSD=X",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			if got, err := Parse(spelling); got != want || err != nil {
				t.Errorf("Parse(%q) = %v, %v; want %v", spelling, got, err, want)
			}
		}
	}
	for _, bad := range []string{"", "600519", "Kweichow Moutai", "../x", "..", "A?b=1", "=SUM", strings.Repeat("A", 30)} {
		if got, err := Parse(bad); err == nil {
			t.Errorf("Parse(%q) = %v; want an error", bad, got)
		}
	}
}

func TestDetect(t *testing.T) {
	for _, c := range []struct{ text, qualified, all string }{
		{"Compare NVDA.US, BRK.B.US and 700.HK.", "NVDA.US BRK.B.US 700.HK", ""},
		{"分析600519.SH贵州茅台 (BTC-USDT)", "600519.SH BTC-USDT", ""},
		{"BRK.B, BF-B, TD.TO, ^GSPC or GC=F", "BRK.B BF-B TD.TO ^GSPC GC=F", ""},
		{"nvda.us", "NVDA.US", ""},
		{"Is NVDA's CEO right about the ETF boom in US AI? See $AI.", "", "NVDA AI"},
		{"F", "", "F"}, {"MA", "", "MA"}, {"the 50-day MA", "", ""}, {"US", "", ""},
		{"Plan B: a P/E of 20 in Q2, S&P 500, U.S. A-shares, README.MD, install.sh, zoom.us, ASP.NET, 10-K", "", ""},
	} {
		if got := strings.Join(Detect(c.text, false), " "); got != c.qualified {
			t.Errorf("Detect(%q) = %q, want %q", c.text, got, c.qualified)
		}
		if got := strings.Join(Detect(c.text, true), " "); got != c.qualified+c.all {
			t.Errorf("with bare tickers, Detect(%q) = %q, want %q", c.text, got, c.qualified+c.all)
		}
	}
}

func FuzzDetect(f *testing.F) {
	f.Add("NVDA.US, $F and 0700.hk or BTC-USDT ^GSPC")
	f.Fuzz(func(t *testing.T, text string) {
		_ = Key(text)
		for _, name := range Detect(text, true) {
			if _, err := Parse(name); err != nil {
				t.Errorf("detected %q: %v", name, err)
			}
		}
	})
}

func TestAsOfHidesLaterDividends(t *testing.T) {
	s := Series{Bars: []Bar{
		{Date: "2024-01-02", Close: 100, AdjClose: 72}, {Date: "2024-01-03", Close: 90, AdjClose: 72}, {Date: "2024-01-04", Close: 72, AdjClose: 72},
	}}
	want := []Bar{{Date: "2024-01-02", Close: 100, AdjClose: 90}, {Date: "2024-01-03", Close: 90, AdjClose: 90}}
	if got := s.AsOf("2024-01-03").Bars; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReturnsAreNeverSilentlyWrong(t *testing.T) {
	split := Series{Adjustment: Unadjusted, Bars: []Bar{{Date: "2024-01-02", Close: 100}, {Date: "2024-01-03", Close: 51}}}
	if warnings, _ := split.CheckReturns(); len(warnings) != 2 || !strings.Contains(warnings[1], "2024-01-03, which may be a split") {
		t.Errorf("an unadjusted split gives %q", warnings)
	}
	pence := Series{Adjustment: Splits, Bars: []Bar{{Date: "2024-01-02", Close: 1200, AdjClose: 1200}, {Date: "2024-01-03", Close: 12, AdjClose: 12}}}
	if warnings, _ := pence.CheckReturns(); len(warnings) != 1 || !strings.Contains(warnings[0], "error of units") {
		t.Errorf("a 100-fold slip gives %q", warnings)
	}
	split.Bars[0].Close = -3
	if _, err := split.CheckReturns(); err == nil {
		t.Error("a negative price gives returns")
	}
}

func TestSnapshotTextIsTheSameForALaterFetch(t *testing.T) {
	text := func(at time.Time, adjusted float64) string {
		bars := []Bar{{Date: "2024-06-10", Close: 5, AdjClose: adjusted}, {Date: "2024-06-11", Close: 6, AdjClose: 6, Unfinished: true}}
		return Snapshot{AsOf: "2024-06-28", Series: []Series{{Symbol: "A", Adjustment: Splits, FetchedAt: at, Bars: bars}}}.Text()
	}
	first := text(time.Now(), 4.9000001)
	if second := text(time.Time{}, 4.8999996); first != second {
		t.Errorf("%s\ndiffers from\n%s", first, second)
	}
	if !strings.Contains(first, "17 days older") || !strings.Contains(first, "2024-06-11,6,unfinished") {
		t.Errorf("staleness or the unfinished bar is not called out:\n%s", first)
	}
}
