package figures_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"swarm/events"
	"swarm/goal/figures"
)

var prices = snapshot(series{"ACME", []bar{
	{"2024-05-30", 176.10, 178.35, 175.20, 177.85, 1_910_000},
	{"2024-05-31", 178.05, 181.15, 177.40, 180.20, 2_050_400},
	{"2024-06-03", 180.90, 184.75, 179.65, 183.15, 1_722_300},
	{"2024-06-04", 183.40, 191.30, 182.85, 190.55, 4_480_900},
	{"2024-06-05", 190.10, 190.95, 186.35, 187.44, 2_341_200},
}}, series{"600519.SH", []bar{
	{"2024-06-04", 1631.5, 1660.0, 1625.2, 1650.25, 352_000_000},
	{"2024-06-05", 1651.0, 1655.8, 1618.3, 1621.75, 3_120_500},
}})

const facts = `{"id":77123,"code":"ACME","paging":{"total":4321,"offset":0},"filed":"2024-02-17","fetched_at":"2024-06-05T14:37:52Z",
"revenue":1234000000,"prior_revenue":987000000,"net_income":-45600000,"gross_margin":0.4631,"return_pct":-17.25,"eps":6.08,
"note":"In millions: inventory 7,286.\nSales in Asia grew 33.4%. See https://example.com/a/5566."}`

// check reads marked text: ‹sourced› and «untraced» figures, and no others.
func check(t *testing.T, marked string, uses []figures.Use) []events.Figure {
	t.Helper()
	text, labels := unmark(marked)
	found := figures.Trace(text, uses)
	if len(found) != len(labels) {
		t.Errorf("%s\n\tgave %+v", marked, found)
		return found
	}
	for i, l := range labels {
		if f := found[i]; f.Start != l.start || f.End != l.end || f.Text != text[l.start:l.end] || (f.Status == events.Untraced) != l.invented {
			t.Errorf("%s\n\tgave %+v", marked, f)
		}
	}
	return found
}

func usual() []figures.Use {
	return []figures.Use{{ID: "prefetch", Source: figures.Index(prices)}, {ID: "a#1", Source: figures.Index(facts)}}
}

func TestRules(t *testing.T) {
	for name, texts := range map[string][]string{
		"rounding": {
			"ACME closed at $‹187.44›, or ‹187.4›, or ‹187›; not at $«187.40» or «188».", "It closed at about $‹190› on June 5.",
			"Volume was ‹2,341,200›, or ‹2.34M›, or ‹2.3 million›, or ‹2,341,000›; not «2.35M».", "600519.SH 6月4日成交‹3.5亿›股，即‹352万›手，不是«3.6亿»股。",
			"Revenue was $‹1.2 billion› (‹1,234 million›), not $«1.3bn».", "Inventory was $‹7.29 billion›.", "Gross margin was ‹46.3%›, not «46.9 percent».",
			"It closed at USD‹187.44›, HK$‹187.44› or €‹187.44›.", "The net loss was $‹45.6M›.", "EPS was ‹608› cents.",
		},
		"no figures": {
			"1. On 2024-06-05, 6/5/2024, June 5th, 5 June 2024, 2024年6月5日 and at 14:30 in Q3 FY2024, the 2020s.\n23) 3 reasons, 15 analysts, 20只股票",
			"## 2.1 The S&P 500, 沪深300, 0700.HK, 000001, 茅台（600519）, the 10-K, COVID-19, GPT-4, v1.2.3, RSI(14), RSI 14, MACD (12, 26, 9), the 21st",
			"The 50-day and 52-week, 200日均线, MA20, 30 trading days [17], https://example.com/2.50, fetch.21#14, Section 4.2",
		},
		"date": {
			"On June 3, ACME closed at ‹183.15›. On June 4 it closed at «183.15».", "6月3日收于‹183.15›元，4日收于‹190.55›元，5日收于«190.55»元。",
			"It closed at ‹190.55› on Tuesday and at «183.15» on Wednesday.", "The latest close is «183.15».", "The previous close was ‹190.55›.",
			"On June 3, ACME opened at ‹180.90›\nand closed at\n«190.55».", "It once closed at ‹183.15›.", "It closed at «187.44» on 2023-06-05.",
			"ACME closed at ‹187.44› on 2024-06-05, up from ‹177.85›.", "As of 2024-06-05, the first close was ‹177.85› and the period low ‹175.20›.",
			"ACME closed at ‹187.44› on June 5 with a high of ‹190.95› and a low of ‹186.35›.",
		},
		"field":  {"On June 4 it opened at ‹183.40› and closed at «191.30».", "The period high is ‹191.30› and the period low «177.40».", "The 52-week high is «191.30»."},
		"symbol": {"ACME closed at «1621.75».", "600519.SH closed at ‹1,621.75› while ACME fell ‹1.6%›.", "600519.SH fell «1.6%»."},
		"tables": {"| Date | High | Close | Change (%) | Volume (M) |\n|---|---|---|---|---|\n| 2024-06-04 | ‹191.30› | «191.30» | ‹4.04› | ‹4.48› |"},
		"JSON":   {`{"symbol":"ACME","close":‹187.44›,"closes":[‹183.15›,«184.15»],"change_pct":‹-1.63›,"price_target":‹205.5›,"why":"fell\n«3.3%»"}`},
		"derived": {
			"It fell ‹1.6%› on June 5.", "It rose «1.6%» on June 5.", "On June 4 it moved «-4.0%».", "It gained ‹4.0%› in June.", "The 3-day average is ‹187.05›.",
			"It went from ‹180.20› to ‹190.55›, up $‹10.35› or ‹5.7%›.", "It went from ‹180.20› to ‹190.55›, down «5.4%».",
			"It went from «170.11» to ‹190.55›, up «12.0%».", "It is ‹2.0%› below the high.",
			"Revenue was ‹1,234M›. A year before it was ‹987M›. That is growth of ‹25%›, or ‹1.25x›, or ‹247M›.",
			"Revenue was ‹1,234M›. A year before it was ‹987M›.\n\nThat is growth of «27%».", "At ‹187.44› and EPS of ‹6.08›, the P/E is ‹30.8›.",
			"Revenue of ‹1,234M› and a net loss of ‹45.6M› give a margin of ‹-3.7%›.", "The return was ‹-17.25%›.", "It gained «17.25%».",
			"ACME opened at ‹190.10› and closed at ‹187.44›, a drop of ‹1.4%›.", "ACME closed at ‹187.44› (‹-3.11›).",
		},
		"proposed": {
			"Our target is $‹212.50›, ‹13.4%› above the close of «171.11».", "目标价‹215.5›元，止损‹171›元。", "We expect growth of ‹14›-‹16%›.", "A $‹233› price target.",
			"Revenue beat estimates at $«1.52 billion».", "We estimate EPS of ‹7.15›; sales were «88.8M».", "Watch the $‹200› level, and support at «171.35».",
			"Targets:\n- Bull: ‹251›\n- Bear: ‹149›\n\nIt has «413» shops.",
		},
		"plain wording": {
			"ACME: ‹187.44›", "‹187.44›", "The price is $‹187.44›.", "ACME trades at $‹187.44› per share.", "Shares last changed hands at ‹187.44›.",
			"Close ‹187.44›, open ‹190.10›, high ‹190.95›, low ‹186.35›, volume ‹2,341,200›.", "ACME's closing price on 2024-06-04 was ‹190.55› USD.",
			"The stock moved from ‹177.85› on May 30 to ‹187.44› on June 5, a ‹5.39%› gain.", "The close of ‹187.44› is ‹5.4%› higher than ‹177.85›.",
			"Closes: ‹177.85›, ‹180.20›, ‹183.15›, ‹190.55›, ‹187.44›.", "The last three closes were ‹183.15›, ‹190.55› and ‹187.44›.",
			"It traded between ‹175.20› and ‹191.30›, a range of ‹16.10›.", "The average close was ‹183.84›.", "Volume rose ‹160%› on June 4.",
			"Volume of ‹4.48M› on June 4 was ‹2.6x› the ‹1.72M› of June 3.", "ACME is up ‹5.4%› over the period.", "On June 5 it closed at ‹187.44›, against ‹180.20› on May 31.",
			"**June 4**: close ‹190.55› (‹+4.04%›)", "- 2024-06-03: ‹183.15›\n- 2024-06-04: ‹190.55›", "It closed at ‹187.44› (June 5) and ‹190.55› (June 4).",
			"The close was ‹190.55›, on June 4.", "As of June 5, it is at ‹187.44›, below its peak of ‹191.30›.", "It closed at ‹187.44› on June 5 versus ‹190.55› the day before.",
			"It closed at ‹187.44› on June 5 after ‹190.55›.", "The last close was ‹187.44›, compared with ‹177.85› at the start, a change of ‹9.59›.",
			"股价由‹180.20›元上涨至‹190.55›元，上涨‹10.35›元，涨幅‹5.74%›。", "最新收盘价为 ‹187.44› 美元，成交量 ‹234.12 万›股。", "6 月 4 日的最高价为‹191.30›，最低价为‹182.85›，振幅‹4.6%›。",
			"Revenue rose ‹25.0%› to $‹1.23 billion› from $‹987 million›.", "营收‹12.34亿›元，去年同期‹9.87亿›元，同比增长‹25.03%›。", "Sales in Asia were up ‹33.4%›.",
			"Between June 3–5 it rose ‹2.3%›.", "From 3 to 5 June it gained ‹2.3%›.", "It is ‹2.0%› off its record, and needs ‹2.1%› to regain it.", "Watch $‹200›.",
			"It closed higher at ‹190.55› on June 4, then slipped to ‹187.44›.", "ACME fell from ‹190.55› to ‹187.44›, a ratio of ‹0.984›.",
		},
		"words about something else": {
			"On June 4 it surged ‹4%› on volume of ‹4.48M›.", "It rose ‹4.0%› on June 4 on above-average volume.", "It rose «160%» on June 4 on heavy volume.",
			"Over the last 5 sessions it rose from ‹177.85› to ‹187.44›.", "股价从5月30日的‹177.85›元涨至‹187.44›元。", "On June 4 it rose from ‹183.15› to «187.44».",
			"ACME revenue was ‹1,234M›, down «1.6%».", "ACME revenue was ‹1,234M›, shares fell ‹1.6%›.", "It fell on June 5, losing $‹3.11›.",
			"Volume averaged ‹2.85M› in June, versus ‹2.50M› for the full period.", "The ‹1.6%› fall on June 5 reflects the dividend.", "The ‹95%› VaR is «3.7%».", "RSI处于‹30›至‹70›之间。", "Utilisation is «95%».",
		},
		"no proposal":              {"As expected, revenue is $«1.52 billion».", "Against a weak forecast, sales were «88.8M».", "业绩符合预期，营收«15.2亿»元。", "In the bull case, sales are ‹88.8M›."},
		"what vouches for nothing": {"It has «4321» shops, «77123» staff, «5566» vans, and $«17» or $«37» of debt."},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range texts {
				check(t, text, usual())
			}
		})
	}
}

func TestEachFigureSaysWhereItCameFrom(t *testing.T) {
	found := check(t, "ACME closed at ‹187.44›, down ‹1.6%›. EPS is ‹6.08›. Our target is ‹190›. It closed at «181.11» on June 3.", usual())
	var got []string
	for _, f := range found {
		got = append(got, f.Status+" "+f.Source+" "+f.Excerpt)
	}
	for i, want := range []string{
		"traced prefetch 187.44 (ACME close 2024-06-05)", "derived prefetch 187.44 (ACME close 2024-06-05) / 190.55 (ACME close 2024-06-04) - 1",
		"traced a#1 net_income: -45600000, gross_margin: 0.4631, return_pct: -17.25, eps: 6.08", "proposed", "untraced  the data has 183.15 (ACME close 2024-06-03)",
	} {
		if !strings.HasPrefix(got[i], want) {
			t.Errorf("got %q, want %q", got[i], want)
		}
	}
}

func TestBarsInEachFormKeepTheirDates(t *testing.T) {
	for _, source := range []string{
		"\ufeffDate,Open,Close\r\n2024-06-04,183.4,190.55\r\n2024-06-05,190.1,187.44\r\n",
		`"Date","Price"` + "\n" + `"06/05/2024","$187.44"` + "\n" + `"06/04/2024","$190.55"`,
		"| date | close |\n|---|---|\n| 2024-06-04 | 190.55 |\n| 2024-06-05 | 187.44 |",
		`{"status":"ok"}` + "\n         date   close\n0  2024-06-04  190.55\n1  2024-06-05  187.44\n",
		`{"content":"date,close\n2024-06-04,190.55\n2024-06-05,187.44\n"}`,
		`{"date":"2024-06-04","close":190.55}` + "\n" + `{"date":"2024-06-05","close":187.44}`,
		`{"columns":["date","close"],"rows":[["2024-06-04",190.55],["2024-06-05",187.44]]}`,
		`{"bars":[{"symbol":"ACME","date":"2024-06-04","close":190.55},{"symbol":"ACME","date":"2024-06-05","close":187.44}]}`,
	} {
		t.Run("", func(t *testing.T) {
			check(t, "It closed at ‹187.44› on June 5, down ‹1.6%›. It closed at «187.44» on June 4.", []figures.Use{{ID: "s", Source: figures.Index(source)}})
		})
	}
}

func TestTypedNumbersVouchForNothing(t *testing.T) {
	typed := slices.Values([]figures.Numbers{figures.NumbersIn(`{"content":"a\n141.404,1,500.5 [310,420] 2024-06-28 95.25"}`)})
	source := figures.Index("141.40 then 1500.5 then 420 then 28.00 then 66.6\ndate,close\n2024-06-05,95.25")
	check(t, "«141.40», «1,500.5», «420», ‹28.00›, ‹66.6›. It closed at «95.25».", []figures.Use{{ID: "s", Source: source, Typed: typed}})
}

func TestACalculationIsAsGoodAsItsOperands(t *testing.T) {
	uses := append(usual(),
		figures.Use{ID: "a#2", Expression: "187.44/176.1-1", Result: 0.064395}, figures.Use{ID: "a#3", Expression: "0.064395 * sqrt(252)", Result: 1.02224},
		figures.Use{ID: "a#4", Expression: "187.44 * 1.37", Result: 256.7928}, figures.Use{ID: "a#5", Expression: "300 + 11.11", Result: 311.11},
		figures.Use{ID: "a#6", Expression: "12 * 31", Result: 372}, figures.Use{ID: "a#7", Expression: "256.7928 * 2", Result: 513.5856})
	found := check(t, "‹6.44%›, ‹102.2%›, «256.79», «311.11», «372» shops, «513.59»", uses)
	if f := found[0]; f.Status != events.Derived || f.Source != "a#2" || f.Excerpt != "187.44/176.1-1 = 0.064395" {
		t.Errorf("%+v", f)
	}
}

func TestOperandsMayDropTheirScale(t *testing.T) {
	check(t, "‹3.70%›\n\n«3.85%»\n\n‹91 million›", append(usual(), figures.Use{ID: "a#4", Expression: "45.6 * 2", Result: 91.2},
		figures.Use{ID: "a#2", Expression: "45.6 / 1234 * 100", Result: 3.6953}, figures.Use{ID: "a#3", Expression: "47.5 / 1234 * 100", Result: 3.8493}))
}

func TestTheOtherEndOfAChangeMayStayInTheSource(t *testing.T) {
	uses := []figures.Use{
		{ID: "sec", Source: figures.Index(`[{"values":{"profit":64000000,"revenue":512000000}},{"values":{"profit":58000000,"revenue":470000000,"eps_diluted":6.45}}]`)},
		{ID: "memo", Source: figures.Index("Fuel cost $112.7 million, against $98.1 million.\nWages were $301.5 million.")},
	}
	for _, text := range []string{
		"Revenue rose ‹8.9%› to $‹512 million›.", "Revenue fell «8.9%» to $‹512 million›.", "Revenue rose «10.3%» to $‹512 million›.", "Revenue rose ‹8.9%›.", "Revenue rose «6.5%».",
		"营收‹5.12亿›元，同比增长‹8.9%›。", "Revenue was $‹512M›. The margin was ‹12.5%›.", "Revenue was $‹512M›. The margin was «11.3%».",
		"Profit was $‹64M›, or ‹12.5%› of sales.", "Fuel was up ‹14.9%› at $‹112.7 million›.", "Wages were up «207%» at $‹301.5 million›.",
	} {
		check(t, text, uses)
	}
}

func TestInACrowdedSourceTheWordsMustAgree(t *testing.T) {
	var page strings.Builder
	for n := 100; n < 400; n++ {
		fmt.Fprintf(&page, "Widget exports: %.1f%%\n", float64(n)/10)
	}
	check(t, "Exports reached ‹23.4%›. Churn was «23.4%».", []figures.Use{{ID: "s", Source: figures.Index(page.String())}})
}

func TestPastTheLimitFiguresAreFlagged(t *testing.T) {
	found := figures.Trace(strings.Repeat("6.08\n\n", figures.MaxFigures+2), usual())
	if got := events.UntracedOf(found); !slices.Equal(got, []string{"all 2 after the first 50000"}) {
		t.Errorf("untraced: %v", got)
	}
}

func walk(seed uint64, days int) []bar {
	random, price := rand.New(rand.NewPCG(seed, 1)), 50+float64(seed%200)
	cents := func(v float64) float64 { return math.Round(v*100) / 100 }
	bars := make([]bar, days)
	for i := range bars {
		open := price
		price *= 1 + random.NormFloat64()*0.01
		date := time.Date(2024, 12, 31+i+1-days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		bars[i] = bar{date, cents(open), cents(max(open, price) * 1.004), cents(min(open, price) * 0.995), cents(price), float64(1e6 + random.IntN(9e6))}
	}
	return bars
}

func TestADatedCloseTracesOnlyAsItWas(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		bars := walk(rapid.Uint64().Draw(rt, "seed"), 250)
		day, other := rapid.SampledFrom(bars).Draw(rt, "day"), rapid.SampledFrom(bars).Draw(rt, "other")
		form := rapid.SampledFrom([]string{"ACME closed at $%.2[2]f on %[1]s.", "On %s, the close was %.2f.", "%s收于%.2f元"}).Draw(rt, "form")
		for _, price := range []float64{day.Close, other.Close, other.High} {
			found := figures.Trace(fmt.Sprintf(form, day.Date, price), []figures.Use{{Source: figures.Index(snapshot(series{"ACME", bars}))}})
			if len(found) != 1 || (found[0].Status == events.Traced) != (price == day.Close) {
				rt.Fatalf("%+v at %v gave %+v", day, price, found)
			}
		}
	})
}

func FuzzTrace(f *testing.F) {
	f.Add("On June 4, 2024 ACME rose 4.0% to $190.55; 6月5日成交234万股\n| a | 5-day |\n| Q1 | -3e2 |", facts)
	f.Add(`{"close":[187.44,"\u00e9 .5"],"x":"Monday's 52-week high 1/2"}`, "date,close\n2024-06-05,187.44\n"+prices)
	f.Add("Gross margin rose 2.2 points to 43.5% in FY23, from 41.3%. 净利润同比增长17.7%，Q2合计6.2万。", "| a | 2023 |\n|---|---|\n| Revenue | 12.5 |\nEPS was $1.10, from $0.95.")
	f.Fuzz(func(t *testing.T, text, source string) { checkSound(t, text, source) })
}

var known = sync.OnceValue(func() []figures.Use { return slices.Clip(append(usual(), statements()[1:]...)) })

// checkSound requires figures that are pieces of text, in order, and the same each time.
func checkSound(t rapid.TB, text, source string) {
	uses := append(known(), figures.Use{Source: figures.Index(source), Typed: slices.Values([]figures.Numbers{figures.NumbersIn(text)})}, figures.Use{Expression: source, Result: 4})
	found, end := figures.TraceAnswer(source, text, uses), 0
	for _, figure := range found {
		if figure.Start < end || figure.End <= figure.Start || figure.Text != text[figure.Start:figure.End] {
			t.Fatalf("%+v", found)
		}
		end = figure.End
	}
	if !slices.Equal(found, figures.TraceAnswer(source, text, uses)) {
		t.Fatal("a second trace differs")
	}
}

func TestAnyMixOfWordsIsTraced(t *testing.T) {
	pieces := append(strings.Fields(`0 4 5 06 20 50 2024 187.44 190.55 0.0 1e99 99999999999999999999 2024-06-04 . , - + / : | # ( ) [ ] { } " $ % ~ M x bp basis percentage
		June May Monday Q 年 月 日 万 亿 ， 。 周一 近 均线 上涨 ACME close high low average volume from since target week month year day three trading previous next best drawdown
		revenue margin EPS equity total per points estimate consensus FY24 2023Q1 at 两 收 毛利率 同比 "revenue": "end":"2023-12-31", region,units\nNorth,
		above about and then MA of the th date,close {"date":"2024-06-04","close": \n`), " ", " ", " ", " ", " ", " ", " ", " ", "\n", "\n", "\xe5")
	mix := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 60), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(rt *rapid.T) {
		text, source := mix.Draw(rt, "text"), mix.Draw(rt, "source")
		checkSound(rt, text, source)
		checkSound(rt, text+" "+strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 8, 30).Draw(rt, "words"), " "), source)
	})
}

// workload is a 20 KB report, a fifth of its figures invented, and 10 MB of sources: bars in JSON, and prose.
func workload() (report string, sources []string) {
	var text strings.Builder
	size := 0
	for n := uint64(0); size < 10<<20; n++ {
		symbol, bars := fmt.Sprintf("S%c%c", 'A'+n/26, 'A'+n%26), walk(n, 1250)
		var page strings.Builder
		for _, b := range bars[:300] {
			fmt.Fprintf(&page, "The company said on %s that orders in the region had reached %.1f million units, %.1f%% more than analysts had thought.\n", b.Date, b.Volume/1e4, b.Low/7)
		}
		sources = append(sources, snapshot(series{symbol, bars}), page.String())
		size += len(sources[2*n]) + page.Len()
		for i := 1000; i < 1002 && text.Len() < 20<<10; i++ {
			b := bars[i]
			fmt.Fprintf(&text, "On %s, %s closed at $%.2f, a change of %+.2f%%, on volume of %.2fM. Orders reached %.1f million. Its margin is %.3f%%.\n\n",
				b.Date, symbol, b.Close, (b.Close/bars[i-1].Close-1)*100, b.Volume/1e6, bars[i-1000].Volume/1e4, 50+b.High/9)
		}
	}
	return strings.Repeat(text.String(), 2)[:20<<10], sources
}

func BenchmarkTrace(b *testing.B) {
	report, sources := workload()
	index := func() (uses []figures.Use) {
		for _, source := range sources {
			uses = append(uses, figures.Use{ID: "s", Source: figures.Index(source)})
		}
		return uses
	}
	b.Run("with indexing", func(b *testing.B) {
		for b.Loop() {
			figures.Trace(report, index())
		}
	})
	b.Run("indexed", func(b *testing.B) {
		uses := index()
		var found []events.Figure
		for b.Loop() {
			found = figures.Trace(report, uses)
		}
		b.ReportMetric(float64(len(found)), "figures")
		b.ReportMetric(float64(len(events.UntracedOf(found))), "untraced")
	})
}

// BenchmarkWorstCase has the most figures that a text may have, half of them untraced, beside long tables that their words name.
func BenchmarkWorstCase(b *testing.B) {
	var text, table strings.Builder
	table.WriteString("segment,quarter,revenue,gross_profit,net_income,equity\n")
	for n := range 400 {
		fmt.Fprintf(&table, "North,%dQ%d,%d,%d,%d,%d\n", 1950+n/4, n%4+1, 90000+n*37, 40000+n*11, 9000+n*7, 70000+n*13)
	}
	for n := range figures.MaxFigures / 2 {
		fmt.Fprintf(&text, "Revenue was %d, and the margin rose %.3f%% on earnings. ", 90000+399*37, 50+float64(n)/7)
	}
	uses := append(statements(), figures.Use{Source: figures.Index(table.String())})
	for b.Loop() {
		figures.Trace(text.String(), uses)
	}
}
