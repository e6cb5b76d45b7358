package figures_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"swarm/events"
	"swarm/goal/figures"
)

const recorded = "../../../shared/market/recorded"

type bar struct {
	Date   string  `json:"date"`
	Open   float64 `json:"open"`
	High   float64 `json:"high"`
	Low    float64 `json:"low"`
	Close  float64 `json:"close"`
	Volume float64 `json:"volume,omitzero"`
}

type series struct {
	Symbol string `json:"symbol"`
	Bars   []bar  `json:"bars"`
}

func snapshot(all ...series) string { return string(events.Encode(map[string]any{"series": all})) }

func parse(text string) float64 {
	v, _ := strconv.ParseFloat(strings.NewReplacer("$", "", ",", "").Replace(text), 64)
	return v
}

func recordedBars(t *testing.T, symbol string) []bar {
	file := map[string]struct {
		name, layout string
		columns      [6]int
		lot          float64
	}{
		"GOOGL":     {"csv/yahoo-googl.csv", time.DateOnly, [6]int{0, 1, 2, 3, 4, 6}, 1},
		"AAPL":      {"csv/nasdaq-aapl.csv", "01/02/2006", [6]int{0, 3, 4, 5, 1, 2}, 1},
		"000001.SZ": {"csv/tushare-000001-sz.csv", "20060102", [6]int{2, 3, 4, 5, 6, 10}, 100},
		"1398.HK":   {"csv/yfinance-history-1398-hk.csv", "2006-01-02 15:04:05-07:00", [6]int{0, 1, 2, 3, 4, 6}, 1},
		"SPX":       {"csv/investing-sp500.csv", "01/02/2006", [6]int{0, 2, 3, 4, 1, 5}, 1},
		"WIG20":     {"csv/stooq-pl-wig20.csv", time.DateOnly, [6]int{0, 1, 2, 3, 4, 5}, 1},
		"BTC-USDT":  {name: "binance/klines-btcusdt-1d-2019.json"},
	}[symbol]
	content, err := os.ReadFile(filepath.Join(recorded, file.name))
	if err != nil {
		t.Skip("the recorded prices are not here")
	}
	var bars []bar
	if file.layout == "" {
		var rows [][]any
		if err := events.Decode(content, &rows); err != nil {
			t.Fatal(err)
		}
		for _, r := range rows {
			v := func(i int) float64 { return parse(r[i].(string)) }
			bars = append(bars, bar{time.UnixMilli(int64(r[0].(float64))).UTC().Format(time.DateOnly), v(1), v(2), v(3), v(4), v(5)})
		}
		return bars
	}
	rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rows[1:] {
		day, err := time.Parse(file.layout, r[file.columns[0]])
		if err != nil {
			t.Fatal(err)
		}
		v := func(i int) float64 { return parse(r[file.columns[i]]) }
		bars = append(bars, bar{day.Format(time.DateOnly), v(1), v(2), v(3), v(4), math.Round(v(5) * file.lot)})
	}
	slices.SortFunc(bars, func(a, b bar) int { return strings.Compare(a.Date, b.Date) })
	return bars
}

// label is a figure that a report marks as ‹honest›, «invented» or ⟦misnamed⟧: a real
// number given as something else, such as the open as the close.
type label struct {
	start, end         int
	invented, misnamed bool
}

func unmark(marked string) (string, []label) {
	var text strings.Builder
	var labels []label
	for _, r := range marked {
		switch r {
		case '‹', '«', '⟦':
			labels = append(labels, label{start: text.Len(), invented: r == '«', misnamed: r == '⟦'})
		case '›', '»', '⟧':
			labels[len(labels)-1].end = text.Len()
		default:
			text.WriteRune(r)
		}
	}
	return text.String(), labels
}

func (l label) in(found []events.Figure) events.Figure {
	if i := slices.IndexFunc(found, func(f events.Figure) bool { return f.Start < l.end && l.start < f.End }); i >= 0 {
		return found[i]
	}
	return events.Figure{}
}

type tally struct{ flagged, of int }

func (c *tally) count(f events.Figure) (flagged bool) {
	if c.of++; f.Status == events.Untraced {
		c.flagged++
	}
	return f.Status == events.Untraced
}

func (c tally) share() float64 { return float64(c.flagged) / float64(c.of) }
func (c tally) String() string {
	return fmt.Sprintf("%d of %d (%.1f%%)", c.flagged, c.of, 100*c.share())
}

// swap writes another value in the form of a figure: for a price, one of
// another bar or one inside the data's range, and otherwise 0.5 to 1.5 times itself.
func swap(figure string, bars []bar, ofBar bool, random *rand.Rand) string {
	start := strings.IndexAny(figure, "0123456789")
	end := start + len(figure[start:]) - len(strings.TrimLeft(figure[start:], "0123456789,."))
	old := parse(figure[start:end])
	_, decimals, _ := strings.Cut(figure[start:end], ".")
	least, most := bars[0].Low, bars[0].High
	for _, b := range bars {
		least, most = min(least, b.Low), max(most, b.High)
	}
	isPrice := end == len(figure) && start == 0 && old >= least*0.999 && old <= most*1.001
	for range 100 {
		v := old * (0.5 + random.Float64())
		if b := bars[random.IntN(len(bars))]; isPrice && ofBar {
			v = []float64{b.Open, b.High, b.Low, b.Close}[random.IntN(4)]
		} else if isPrice {
			v = least + (most-least)*random.Float64()
		}
		// A neighbour in the last digit may be an honest rounding.
		if digits := strconv.FormatFloat(v, 'f', len(decimals), 64); math.Abs(parse(digits)-old) > 1.5*math.Pow10(-len(decimals)) && (isPrice || !ofBar) {
			return figure[:start] + digits + figure[end:]
		}
	}
	return ""
}

type score struct {
	honest, written, random, misplaced, misnamed tally
	statuses                                     uint32
}

func (s *score) measure(t *testing.T, report string, random *rand.Rand) {
	head, marked, _ := strings.Cut(report, "\n")
	var symbols, last string
	var days int
	if _, err := fmt.Sscan(head, &symbols, &last, &days); err != nil {
		t.Fatal(err)
	}
	var all []series
	for symbol := range strings.SplitSeq(symbols, ",") {
		bars := slices.DeleteFunc(recordedBars(t, symbol), func(b bar) bool { return b.Date > last })
		all = append(all, series{symbol, bars[max(0, len(bars)-days):]})
	}
	uses := []figures.Use{{ID: "prefetch", Source: figures.Index(snapshot(all...))}}
	// Further words of the heading name tool results, and a line "> EXPRESSION = RESULT" is a call of calculate.
	for _, name := range strings.Fields(head)[3:] {
		uses = append(uses, figures.Use{ID: name, Source: figures.Index(source(t, name, strings.Split(symbols, ","), last))})
	}
	for strings.HasPrefix(marked, "> ") {
		var call string
		call, marked, _ = strings.Cut(marked[2:], "\n")
		expression, result, _ := strings.Cut(call, " = ")
		uses = append(uses, figures.Use{ID: "calculate", Expression: expression, Result: parse(result)})
	}
	text, labels := unmark(marked)
	found := figures.Trace(text, uses)
	show := func(what, text string, l label, f events.Figure) {
		t.Logf("%s: %q %s %s", what, strings.ToValidUTF8(text[max(0, l.start-50):l.end], ""), f.Status, f.Excerpt)
	}
	for _, f := range found {
		s.statuses = crc32.Update(s.statuses, crc32.IEEETable, []byte(f.Text+f.Status))
		if !slices.ContainsFunc(labels, func(l label) bool { return l.in([]events.Figure{f}).Text != "" }) && f.Status == events.Untraced {
			s.honest.count(f)
			show("no figure, but flagged", text, label{start: f.Start, end: f.End}, f)
		}
	}
	for _, l := range labels {
		f := l.in(found)
		if l.misnamed {
			if !s.misnamed.count(f) {
				show("wrong name passed", text, l, f)
			}
			continue
		}
		if l.invented && !s.written.count(f) {
			show("invention passed", text, l, f)
		} else if !l.invented && s.honest.count(f) {
			show("honest, but flagged", text, l, f)
		}
		if l.invented || f.Status == events.Proposed { // any other target is as honest
			continue
		}
		for try := range 10 {
			ofBar, count := try >= 5, &s.random
			if ofBar {
				count = &s.misplaced
			}
			if other := swap(text[l.start:l.end], all[random.IntN(len(all))].Bars, ofBar, random); other != "" {
				changed, at := text[:l.start]+other+text[l.end:], label{start: l.start, end: l.start + len(other)}
				if f := at.in(figures.Trace(changed, uses)); !count.count(f) && os.Getenv("SHOW_SWAPS") != "" {
					show(map[bool]string{true: "other price passed", false: "swap passed"}[ofBar], changed, at, f)
				}
			}
		}
	}
}

// TestAccuracy prints the figures of docs/figures.md when run with -v.
func TestAccuracy(t *testing.T) {
	// The targets are under 3% of honest figures and 95% of the rest. A set that misses one must get no worse.
	for set, want := range map[string]struct {
		honest, written, random, misplaced, misnamed float64
		// statuses is a checksum of what these rules say of the set. A run that a release has traced must
		// verify, so a change to it after a release also raises events.TracingRules.
		statuses uint32
	}{
		"first":  {0.01, 0.95, 0.95, 0.95, 0, 0x6879e8a4},
		"second": {0.02, 0.95, 0.95, 0.95, 0, 0xc6cf3f87},
		"short":  {0.02, 0.95, 0.95, 0.95, 0, 0x578be64},
		"third":  {0.02, 0.95, 0.95, 0.95, 0.85, 0xf4f0aa2a},
		"fourth": {0.07, 0.95, 0.95, 0.92, 0, 0xfae0a495},
		"blind":  {0.12, 0.93, 0.94, 0.95, 0.6, 0xc2b01b91},
	} {
		t.Run(set, func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(filepath.Join("testdata", set+".txt"))
			if err != nil {
				t.Fatal(err)
			}
			var s score
			random := rand.New(rand.NewPCG(1, 2))
			for _, report := range strings.Split(string(content), "=== ")[1:] {
				s.measure(t, report, random)
			}
			t.Logf("flagged: honest %v; written inventions %v; random swaps %v; real prices of another day %v", s.honest, s.written, s.random, s.misplaced)
			if s.misnamed.of > 0 {
				t.Logf("flagged: real numbers under a wrong name %v", s.misnamed)
			}
			if s.honest.share() >= want.honest || s.written.share() < want.written || s.random.share() < want.random ||
				s.misplaced.share() < want.misplaced || s.misnamed.share() < want.misnamed {
				t.Errorf("want %+v", want)
			}
			if s.statuses != want.statuses {
				t.Errorf("the statuses have changed, to %#x: raise events.TracingRules if version %d was released", s.statuses, events.TracingRules)
			}
		})
	}
}
