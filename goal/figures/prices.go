package figures

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// point is a value that a figure may stand for or be made from.
type point struct {
	value float64
	h     *history // nil unless it is of bars
	bar   int      // the last, for a mean
	field field
	mean  int    // of how many bars
	total bool   // it is the sum, and not the mean
	entry *entry // nil unless it is of a fact
}

func (h *history) point(i int, f field) point {
	if i < 0 || i > h.last() {
		return point{}
	}
	return point{value: h.bars[i].values[f], h: h, bar: i, field: f}
}

func format(v float64) string {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 10, 64), 64)
	return strconv.FormatFloat(short, 'f', -1, 64)
}

func (p point) String() string {
	if name := p.name(); name != "" {
		return format(p.value) + " (" + name + ")"
	}
	return format(p.value)
}

func (p point) name() string {
	switch e := p.entry; {
	case e != nil && e.row != nil && e.date.day > 0:
		return e.name + " " + e.end().String()
	case e != nil:
		return e.name
	case p.h == nil:
		return ""
	case p.total:
		return fmt.Sprintf("total %s of %d bars to %s", p.field, p.mean, p.h.bars[p.bar].day)
	case p.mean > 0:
		return fmt.Sprintf("mean %s of %d bars to %s", p.field, p.mean, p.h.bars[p.bar].day)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", p.h.symbol, p.field, p.h.bars[p.bar].day))
}

// setting is a claim's dates and spans as bars of one history.
type setting struct {
	*history
	k       *claim
	days    []int
	periods []window // months, quarters and years
	firm    bool     // the claim is about those days or periods, and no other
}

func (h *history) settingOf(k *claim) *setting {
	s := &setting{history: h, k: k, firm: k.dating != loosely}
	for _, d := range k.dates {
		for _, w := range h.resolve(d, k.years) {
			if d.day == 0 && d.weekday == 0 {
				s.periods = append(s.periods, w)
				continue
			}
			if k.dating == byClause || !k.cues.has(cNext|cPrevious) || !k.cues.has(cDay) {
				s.days = append(s.days, w.first)
			}
			if k.wide.has(cNext) && w.first < h.last() {
				s.days = append(s.days, w.first+1)
			}
			for i := w.first + 2; k.cues.has(cLater) && i <= min(w.first+3, h.last()); i++ {
				s.days = append(s.days, i)
			}
			if k.wide.has(cPrevious) && k.dating != byClause && w.first > 0 {
				s.days = append(s.days, w.first-1)
			}
		}
	}
	if k.dating == bySentence && k.cues.has(cLatest|cWindow) || k.dating == bySentence && len(k.spans) > 0 || k.cues.has(cSince) || k.origin {
		s.firm = false
	}
	if !s.firm || k.cues.has(cLatest) && k.dating != byClause {
		if k.cues.has(cLatest) && !k.cues.has(cWindow) && k.dating != byClause && (k.dating == loosely || k.dates[0].weekday == 0) {
			s.days = nil
		}
		if !k.cues.has(cPrevious) || k.unit != plain {
			s.days = append(s.days, h.last())
		}
		if k.wide.has(cPrevious) && h.last() > 0 {
			s.days = append(s.days, h.last()-1)
		}
	}
	return s
}

// ends lists the bars at which a span such as "50-day" may end.
func (s *setting) ends() []int {
	if len(s.days) == 0 || s.k.dating != byClause && !slices.Contains(s.days, s.last()) {
		return append(slices.Clone(s.days), s.last())
	}
	return s.days
}

// spanned lists the windows that the claim gives a length or a name.
func (s *setting) spanned() []window {
	var found []window
	for _, end := range s.ends() {
		for _, span := range s.k.spans {
			if s.k.cues.has(cAverage) && span.days == span.bars {
				span.days = 0 // a 20-day average is of 20 bars
			}
			found = append(found, s.spanning(span, end)...)
		}
		found = append(found, s.calendar(s.k.cues, end)...)
	}
	return found
}

// windows lists the stretches of time that the claim may be about.
func (s *setting) windows() []window {
	k, found := s.k, s.spanned()
	if k.dating == byClause && len(s.periods) > 0 && len(k.spans) == 0 && !k.cues.has(cYear) {
		found = nil
	}
	found = append(found, s.periods...)
	if k.cues.has(cSince) {
		for _, i := range s.days {
			found = append(found, window{i, s.last()})
		}
	}
	if k.cues.has(cPeriod) && (k.dating != byClause || len(s.periods) == 0 && k.cues.has(cField)) || len(k.spans) == 0 && !k.cues.has(cWeek|cMonth) && (!s.firm || k.dating == bySentence && len(s.periods) == 0 && k.cues.has(cHigh|cLow|cAverage|cDrawdown)) {
		found = append(found, s.whole...)
	}
	return found
}

// fields lists the fields that the claim's words allow.
func (k *claim) fields() []field {
	switch {
	case k.isVolume():
		return []field{volume}
	case !k.cues.has(cPrice|cLevel|cMove|cFrom|cCompare) && (k.cues.has(cLatest) || k.dating == loosely && k.dates == nil && len(k.label.words) == 0): // "it trades at"
		return []field{closing, adjusted}
	case k.cues.has(cLevel):
		return []field{closing, high, low, adjusted}
	case !k.cues.has(cPrice) && k.inRow:
		return []field{closing, adjusted}
	case !k.cues.has(cPrice):
		return []field{closing, open, high, low, adjusted}
	}
	var fields []field
	for f, c := range [...]cue{open: cOpen, high: cHigh | cRange, low: cLow | cRange, closing: cClose, adjusted: cClose} {
		if k.cues.has(c) {
			fields = append(fields, field(f))
		}
	}
	return fields
}

func (k *claim) isVolume() bool {
	if k.cues.has(cPrice) && !k.cues.has(cVolume) {
		return !k.money && k.scale >= 1e4 && k.value >= 1e6 // "peaked at 180 million"
	}
	return !k.money && (k.cues.has(cVolume) && (!k.cues.has(cOpen|cClose) || k.value >= 1e5) || k.scale >= 1e4 && k.value >= 1e6)
}

// extremes lists the highs or lows of w that the claim's words allow.
func (s *setting) extremes(w window, c cue) []point {
	st := s.statsOf(w)
	if s.k.isVolume() && s.k.unit == plain {
		return []point{s.point(st.most[volume], volume), s.point(st.least[volume], volume)}
	}
	var found []point
	if c.has(cHigh | cRange | cExtreme) {
		found = append(found, s.point(st.most[high], high), s.point(st.most[closing], closing))
	}
	if c.has(cLow | cRange | cExtreme) {
		found = append(found, s.point(st.least[low], low), s.point(st.least[closing], closing))
	}
	return found
}

func (s *setting) means(f field) []point {
	var found []point
	for _, w := range s.windows() {
		found = append(found, point{value: s.statsOf(w).mean[f], h: s.history, bar: w.last, field: f, mean: w.last + 1 - w.first})
	}
	return found
}

// points lists the few values that the claim's words single out.
func (s *setting) points() []point {
	k, fields := s.k, s.k.fields()
	var found []point
	if k.cues.has(cAverage) {
		if found = s.means(volume); !k.isVolume() {
			found = append(s.means(closing), found...)
		}
		if !k.cues.has(cCompare|cClose) || len(k.spans) > 0 && !k.cues.has(cClose) {
			return found
		}
	}
	if k.isVolume() && (k.cues.has(cSum) || len(k.spans) > 0 && !k.cues.has(cAverage)) {
		for _, p := range s.means(volume) {
			p.value, p.total = p.value*float64(p.mean), true
			found = append(found, p)
		}
	}
	isExtreme := k.cues.has(cHigh|cLow|cRange) && !k.cues.has(cClose|cOpen|cDay|cCompare) && (len(k.spans) > 0 || k.cues.has(cWindow)) && k.dating == loosely
	for _, i := range s.days {
		if isExtreme {
			break
		}
		for _, f := range fields {
			found = append(found, s.point(i, f))
		}
		if k.cues.has(cFrom|cPrevious|cCompare) && (k.dating != byClause || !k.cues.has(cHigh|cLow)) {
			found = append(found, s.point(i-1, fields[0]), s.point(i-1, closing))
		}
	}
	if !k.cues.has(cField) && k.value >= 1e3 { // perhaps a volume that is not called one
		for _, i := range s.days {
			found = append(found, s.point(i, volume))
		}
	}
	for _, w := range s.windows() {
		c := k.cues
		if !c.has(cField) {
			c |= k.wide&(cHigh|cLow) | cRange
		}
		found = append(found, s.extremes(w, c)...)
		if k.cues.has(cHigh|cLow|cVolume|cRange) || k.cues.has(cLatest) && !k.cues.has(cWindow) && len(k.spans) == 0 {
			continue
		}
		found = append(found, s.point(w.last, closing))
		if k.cues.has(cFrom|cOpen|cPrevious|cCompare) && (k.dating != byClause || len(s.days) == 0 || k.origin) || !s.firm && !k.cues.has(cClose|cTo) {
			found = append(found, s.point(w.first, closing), s.point(w.first, open), s.point(w.first-1, closing))
		}
	}
	return found
}

// anyBar lists the windows in which a claim may mean any bar: it speaks of a level, of some time past, or of one price among several.
func (s *setting) anyBar() []window {
	k := s.k
	isListed := k.carried && k.before.unit == plain && k.before.dating == loosely || k.next != nil && k.next.carried && k.next.unit == plain
	isListed = isListed && !k.cues.has(cHigh|cLow|cRange|cPrevious) && (k.next == nil || !k.next.cues.has(cPrevious))
	switch {
	case k.proposed, slices.ContainsFunc(k.topic.measures, func(name string) bool { return name != lastPrice }) && k.label.words == nil && !k.cues.has(cPrice|cLevel),
		k.cues.has(cAverage|cExtreme|cDay|cLatest|cPrevious|cWindow) && !isListed, len(k.spans) > 0 && !isListed, k.inRow && (k.dating == byClause || k.sure):
		return nil
	case len(s.periods) > 0 && k.dating != loosely:
		if k.cues.has(cSometime) && !k.cues.has(cHigh|cLow) || k.cues.has(cLevel) {
			return s.periods
		}
	case s.firm && k.dating == byClause:
	case k.cues.has(cLevel), !s.firm && (isListed && (len(k.spans) == 0 || !k.cues.has(cFrom|cTo)) || k.wide.has(cSometime) || k.cues.has(cHigh|cLow) && k.dates == nil):
		return s.whole[:1]
	}
	return nil
}

// turns reports whether the price turned at the ith bar, so that it may be called a high or a low with no day named.
func (h *history) turns(i int, f field) bool {
	const reach = 2
	v, isMost, isLeast := h.bars[i].values[f], f != low, f != high
	for _, b := range h.bars[max(0, i-reach):min(len(h.bars), i+reach+1)] {
		isMost, isLeast = isMost && b.values[f] <= v, isLeast && b.values[f] >= v
	}
	if f == closing && i < h.last() { // or it left from there at once
		isMost = isMost || math.Abs(h.bars[i+1].values[closing]/v-1) > 0.04 || (v-h.bars[max(i-1, 0)].values[closing])*(h.bars[i+1].values[closing]-v) < 0
	}
	return f != open && (isMost || isLeast)
}

// pair is a change from one value to another.
type pair struct{ from, to point }

// moves lists the changes in the bars that the claim's words single out. anchors are the traced figures of its sentence.
func (s *setting) moves(anchors []*claim, ofVolume bool) []pair {
	k := s.k
	f := closing
	if ofVolume {
		f = volume
	}
	var found []pair
	between := func(from, to int) {
		found = append(found, pair{s.point(from, f), s.point(to, f)})
		if f == closing {
			found = append(found, pair{s.point(from, adjusted), s.point(to, adjusted)})
		}
	}
	if k.cues.has(cDrawdown) {
		for _, w := range s.windows() {
			between(s.statsOf(w).peak, s.statsOf(w).trough)
		}
		return found
	}
	if k.cues.has(cCompare|cFrom) && k.cues.has(cHigh|cLow|cAverage) { // it is measured from one of s.bases
		return nil
	}
	days := s.days
	if k.dating == loosely {
		for _, a := range anchors {
			if a.point.h == s.history && a.point.mean == 0 && !slices.Contains(days, a.point.bar) {
				days = append(slices.Clip(days), a.point.bar)
			}
		}
	}
	lasting := (len(k.spans) > 0 || k.cues.has(cWindow|cSince) || k.dating == byClause && len(s.periods) > 0 && len(days) == 0) && !k.cues.has(cExtreme)
	if !lasting || k.cues.has(cDay) || k.dating == byClause && !k.cues.has(cSince) {
		for _, i := range days {
			between(i-1, i)
			if k.cues.has(cOpen | cRange | cHigh | cLow) {
				before := s.point(i-1, closing)
				found = append(found, pair{before, s.point(i, open)}, pair{s.point(i, open), s.point(i, closing)},
					pair{s.point(i, low), s.point(i, high)}, pair{before, s.point(i, high)}, pair{before, s.point(i, low)})
			}
		}
	}
	if len(s.days) == 2 && k.dating != loosely {
		between(slices.Min(s.days), slices.Max(s.days))
		between(slices.Min(s.days)-1, slices.Max(s.days))
	}
	for _, w := range s.windows() {
		switch {
		case k.cues.has(cExtreme):
			st := s.statsOf(w)
			between(st.best-1, st.best)
			between(st.worst-1, st.worst)
		case lasting || !k.cues.has(cDay) && (len(days) == 0 || k.dating == loosely):
			if between(w.first-1, w.last); w.first == 0 || len(k.spans) > 0 || k.cues.has(cSince) || slices.Contains(s.whole, w) {
				between(w.first, w.last)
			}
			if k.cues.has(cSince) && slices.Contains(s.periods, w) {
				between(w.first-1, s.last())
				between(w.last, s.last())
			}
		}
	}
	return found
}

// bases lists the highs, lows and averages that the claim's words name, from which it may be measured.
func (s *setting) bases(f field) (found []point) {
	if s.k.cues.has(cAverage) {
		found = s.means(f)
	}
	for _, w := range s.windows() {
		found = append(found, s.extremes(w, s.k.cues&(cHigh|cLow))...)
	}
	return found
}
