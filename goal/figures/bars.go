package figures

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"
)

// field is one value of a bar.
type field uint8

const (
	open field = iota
	high
	low
	closing
	adjusted
	volume
)

func (f field) String() string {
	return [...]string{"open", "high", "low", "close", "adjusted close", "volume"}[f]
}

// bar is one day. A value that the source lacks is 0.
type bar struct {
	day    day
	at     int32
	values [volume + 1]float64
}

// series is the bars of one symbol in one source, oldest first.
type series struct {
	symbol string
	text   int32
	bars   []bar
}

// window is the bars from first to last, both included.
type window struct{ first, last int }

// history is all that a task's sources say of one symbol.
type history struct {
	symbol string
	parts  []part
	bars   []bar    // nil until load; at is the index of the part
	whole  []window // all of it, and what each of the first parts covers
	stats  map[window]*stats
}

type part struct {
	use *Use
	*series
}

// historiesOf groups the series of uses by symbol. Those without one stay apart.
func historiesOf(uses []Use) (all []*history, bySymbol map[string]*history) {
	bySymbol = map[string]*history{}
	for i := range uses {
		if uses[i].Source == nil {
			continue
		}
		for _, s := range uses[i].Source.series {
			symbol := strings.ToUpper(s.symbol)
			h := bySymbol[symbol]
			if h == nil || symbol == "" {
				h = &history{symbol: symbol}
				all, bySymbol[symbol] = append(all, h), h
			}
			h.parts = append(h.parts, part{&uses[i], s})
		}
	}
	delete(bySymbol, "")
	return all, bySymbol
}

// spellings maps each symbol, and its short form such as BTC for BTC-USDT, to the symbol.
func spellings(bySymbol map[string]*history) map[string]string {
	symbols := map[string]string{}
	for _, symbol := range slices.Sorted(maps.Keys(bySymbol)) {
		short := strings.TrimPrefix(symbol, "^")
		if i := strings.IndexAny(short, ".-=/"); i > 0 {
			short = short[:i]
		}
		for _, name := range []string{short, symbol} {
			if len(name) > 1 && (symbols[name] == "" || name == symbol) { // "A" is mostly a word
				symbols[name] = symbol
			}
		}
	}
	return symbols
}

// load merges the parts, the first to have a day winning, without what a model typed.
func (h *history) load() *history {
	const mostWindows = 4
	if h.stats != nil {
		return h
	}
	h.stats = map[window]*stats{}
	if h.bars = h.parts[0].bars; len(h.parts) > 1 || h.parts[0].use.Typed != nil {
		h.merge()
	}
	if len(h.bars) > 0 {
		h.whole = []window{{0, len(h.bars) - 1}}
	}
	for _, p := range h.parts[:min(len(h.parts), mostWindows)] {
		if w, ok := h.during(p.bars[0].day, p.bars[len(p.bars)-1].day); ok && !slices.Contains(h.whole, w) {
			h.whole = append(h.whole, w)
		}
	}
	return h
}

func (h *history) merge() {
	h.bars = nil
	seen := map[day]bool{}
	for n, p := range h.parts {
		for _, b := range p.bars {
			if seen[b.day] {
				continue
			}
			for f, v := range b.values {
				if v != 0 && p.use.typed(v, 0) {
					b.values[f] = 0
				}
			}
			if b.at = int32(n); b.values[closing] != 0 {
				seen[b.day], h.bars = true, append(h.bars, b)
			}
		}
	}
	slices.SortFunc(h.bars, func(a, b bar) int { return cmp.Compare(a.day, b.day) })
}

func (h *history) sourceOf(i int) string {
	if len(h.parts) == 1 {
		return h.parts[0].use.ID
	}
	return h.parts[h.bars[i].at].use.ID
}

func (h *history) last() int { return len(h.bars) - 1 }

// upTo is the last bar on or before d, or -1.
func (h *history) upTo(d day) int {
	return sort.Search(len(h.bars), func(i int) bool { return h.bars[i].day > d }) - 1
}

func (h *history) during(first, last day) (window, bool) {
	w := window{h.upTo(first-1) + 1, h.upTo(last)}
	return w, w.first <= w.last
}

// resolve finds the bars that a date may mean. Without a year, that is its last occurrence, or one in years.
func (h *history) resolve(d date, years [2]int) []window {
	if d.weekday > 0 {
		var found []window // the last bar's own weekday may also be that of a week before
		for i := h.last(); i >= 0 && h.bars[i].day >= h.bars[h.last()].day.add(0, -7); i-- {
			if h.bars[i].day.weekday() == time.Weekday(d.weekday-1) {
				found = append(found, window{i, i})
			}
		}
		return found
	}
	var found []window
	newest := int(h.bars[h.last()].day / 10000)
	if d.month == 0 && d.day > 0 {
		d.month = int(h.bars[h.last()].day / 100 % 100)
	}
	for _, year := range []int{newest, years[0], years[1], newest - 1} {
		if w, ok := h.during(d.bounds(year)); ok && !slices.Contains(found, w) && (found == nil || slices.Contains(years[:], year)) {
			found = append(found, w)
		}
	}
	return found
}

// spanning lists the windows of length s that end at last. A count of bars needs that many.
func (h *history) spanning(s span, last int) []window {
	var found []window
	if s.bars > 0 && s.bars <= last+1 {
		found = append(found, window{last + 1 - s.bars, last})
	}
	if end := h.bars[last].day; s.days+s.months > 0 {
		start := end.add(-s.months, -s.days)
		// A holiday or two may be missing at the start, but a month of bars has no 52-week high.
		if w, ok := h.during(start+1, end); ok && h.bars[0].day <= start.add(0, 5+s.months+s.days/30) && !slices.Contains(found, w) {
			found = append(found, w)
		}
	}
	return found
}

// calendar lists what "the week", "the month" and "the year" may mean, seen from the bar last.
func (h *history) calendar(c cue, last int) []window {
	var found []window
	end := h.bars[last].day
	add := func(start day, s span) {
		w, _ := h.during(start, end)
		found = append(append(found, w), h.spanning(s, last)...)
	}
	if c.has(cWeek) {
		add(end.add(0, -(int(end.weekday())+6)%7), span{bars: 5, days: 7})
	}
	if c.has(cMonth) {
		add(end/100*100, span{months: 1})
	}
	if c.has(cYear) {
		add(end/10000*10000, span{months: 12})
	}
	return found
}

// stats sums up a window. Its indexes are of bars.
type stats struct {
	most, least  [volume + 1]int
	mean         [volume + 1]float64
	best, worst  int // days, by their change
	peak, trough int // of the deepest fall between closes
}

func (h *history) statsOf(w window) *stats {
	if s := h.stats[w]; s != nil {
		return s
	}
	s := &stats{best: w.last, worst: w.last, peak: w.first, trough: w.first}
	for f := range s.most {
		s.most[f], s.least[f] = w.first, w.first
	}
	price := func(i int) float64 { return h.bars[max(i, 0)].values[closing] }
	for i := w.first; i <= w.last; i++ {
		for f, v := range &h.bars[i].values {
			if v > h.bars[s.most[f]].values[f] {
				s.most[f] = i
			}
			if least := h.bars[s.least[f]].values[f]; v != 0 && v < least || least == 0 {
				s.least[f] = i
			}
			s.mean[f] += v / float64(w.last+1-w.first)
		}
		if change := price(i) / price(i-1); change > price(s.best)/price(s.best-1) {
			s.best = i
		} else if change < price(s.worst)/price(s.worst-1) {
			s.worst = i
		}
		if price(i)/price(s.most[closing]) < price(s.trough)/price(s.peak) {
			s.peak, s.trough = s.most[closing], i
		}
	}
	h.stats[w] = s
	return s
}
