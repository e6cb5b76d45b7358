package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// focus lists the entries of l that k's words point to. A text that names no period means the latest, or that of its other figures.
func (k *claim) focus(l *line, others []*claim, anyPeriod bool) []*entry {
	found := l.head()
	narrow := func(keep func(*entry) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(found), func(e *entry) bool { return !keep(e) })
		if len(kept) > 0 {
			found = kept
		}
		return len(kept) > 0
	}
	narrow(func(e *entry) bool { return k.sure && e.symbol == k.symbol })
	if !l.across && !narrow(func(e *entry) bool { return k.label.shared(e.owner) != nil }) {
		narrow(func(e *entry) bool { return k.topic.with(k.context).shared(e.owner) != nil })
	}
	dates := slices.Clone(k.dates)
	for i, d := range dates { // without a year, it is the last such period
		for _, e := range found {
			if d.year == 0 && e.within(d) {
				dates[i].year = max(dates[i].year, e.date.year)
			}
		}
	}
	isFirm := k.dating == byClause && !k.cues.has(cSince|cCompare|cPrevious) && (!k.cues.has(cFrom) || len(k.dates) == 1)
	if anyPeriod {
		narrow(func(e *entry) bool { return isFirm && slices.ContainsFunc(k.dates, e.mayBe) })
		return found
	}
	latest := slices.MaxFunc(found, func(a, b *entry) int { return cmp.Compare(a.end(), b.end()) }).end()
	all := found
	if isFirm && narrow(func(e *entry) bool { return slices.ContainsFunc(dates, e.within) }) {
		return found
	}
	narrow(func(e *entry) bool {
		return e.end() == 0 || e.end() == latest || slices.ContainsFunc(dates, e.within) ||
			slices.ContainsFunc(others, func(a *claim) bool { return a.point.entry != nil && a.point.entry.date == e.date })
	})
	if k.cues.has(cFrom|cPrevious) && k.unit != points || k.carried && k.cues.has(cCompare) { // "a margin of 42%, up from 38%"
		for _, e := range found[:min(len(found), 2)] {
			found = append(found, slices.DeleteFunc(k.bases(l, e, nil), func(b *entry) bool { return !l.made || !slices.Contains(all, b) || slices.Contains(found, b) })...)
		}
	}
	return found
}

// monthsTo is about how many months lie between the ends of two periods.
func (e *entry) monthsTo(later *entry) int {
	from, to := e.end(), later.end()
	return int(to/10000-from/10000)*12 + int(to/100%100-from/100%100) + int(math.Round(float64(to%100-from%100)/30))
}

// bases lists what e, of l, may be compared with: the period before, that of a year before, and the others that the text points to.
func (k *claim) bases(l *line, e *entry, focus []*entry) (found []*entry) {
	var before, first *entry
	place := slices.Index(l.entries, e)
	for i, b := range l.head() {
		same := b.symbol == e.symbol && (l.across || slices.Equal(b.owner.words, e.owner.words))
		switch {
		case b == e || b.unit != e.unit:
		case b.end() == e.end() || b.end() == 0 || e.end() == 0:
			if (!e.earlier || b.earlier) && (i == place-1 || i == place+1 || len(focus) <= 4 && slices.Contains(focus, b)) {
				found = append(found, b)
			}
		case same && b.end() < e.end():
			if before == nil || b.end() > before.end() {
				before = b
			}
			if first == nil || b.end() < first.end() {
				first = b
			}
			months := b.monthsTo(e)
			if months == 12 || k.dating != loosely && slices.ContainsFunc(k.dates, b.within) || k.cues.has(cCompound|cSince) && slices.Contains(focus, b) ||
				slices.ContainsFunc(k.spans, func(s span) bool { return s.months > 0 && (s.months == months || s.months == months+12) }) {
				found = append(found, b)
			}
		}
	}
	if first != nil && k.cues.has(cPeriod|cCompound) {
		found = append(found, first)
	}
	if before != nil {
		found = append(found, before)
	}
	return found
}

// along adds what k may say of the entries of l that are in focus.
func (k *claim) along(l *line, focus []*entry, list []outcome) []outcome {
	for _, e := range focus {
		if l.made && (e.unit == times || k.unit == e.unit) && k.unit != points {
			o := outcome{value: e.value, formula: level, to: point{entry: e}}
			if k.unit == percent && e.unit == times {
				o.value *= 100
			}
			list = append(list, o)
		}
		if k.level != nil || !k.cues.has(cMove|cCompare|cCompound) && k.unit != points && (k.unit == plain && !k.inRow || k.cues.has(cShare) || e.unit != plain && !k.inRow) {
			continue
		}
		for _, b := range k.bases(l, e, focus) {
			p := pair{b.point(), e.point()}
			switch {
			case e.unit == times && k.unit != plain && k.unit != times, e.unit == plain && k.unit == points && math.Abs(e.value) < 1:
				if k.unit == points {
					list = append(list, outcome{value: (e.value - b.value) * 100, formula: difference, signed: true, pair: p})
				}
			case e.unit != plain:
				if k.unit != times {
					list = append(list, outcome{value: e.value - b.value, formula: difference, pair: p})
				}
				if k.unit == times || k.unit == percent && k.label.measures != nil && k.direction != 0 {
					list = k.outcomes(p, list)
				}
			default:
				list = k.outcomes(p, list)
			}
		}
	}
	return list
}

// totals adds the sums and means of the entries in focus, of the last four and of all, and the share of an entry in its period.
func (k *claim) totals(l *line, focus []*entry, list []outcome) []outcome {
	add := func(entries []*entry, of *entry) {
		total := &entry{name: fmt.Sprintf("sum of %d values", len(entries)), use: l.entries[0].use}
		for _, e := range entries {
			total.value += e.value
		}
		scale := 1.0
		if k.unit == percent && l.entries[0].unit == times {
			scale = 100
		}
		switch {
		case len(entries) < 2:
		case of != nil:
			list = append(list, outcome{value: of.value / total.value * 100, formula: ratio, pair: pair{total.point(), of.point()}})
		case k.cues.has(cAverage):
			list = append(list, outcome{value: total.value * scale / float64(len(entries)), formula: ratio, pair: pair{point{value: float64(len(entries))}, total.point()}})
		case k.unit == plain:
			list = append(list, outcome{value: total.value, formula: level, to: point{entry: total}})
		}
	}
	if k.unit == percent && k.cues.has(cShare) && k.level == nil && !l.made {
		for _, e := range focus {
			add(slices.DeleteFunc(slices.Clone(l.head()), func(o *entry) bool { return o.date != e.date || slices.Contains(o.owner.words, "total") }), e)
		}
	}
	if (k.cues.has(cSum|cAverage|cWindow) || len(k.spans) > 0) && !slices.Contains(l.label.measures, "moving_average") && !slices.Contains(l.label.measures, "ema") {
		newest := slices.SortedStableFunc(slices.Values(l.head()), func(a, b *entry) int { return cmp.Compare(b.end(), a.end()) })
		for _, e := range focus {
			if year := newest[:min(len(newest), 4)]; k.unit == percent && k.cues.has(cShare) && k.level == nil && !l.made && slices.Contains(year, e) {
				add(year, e)
			}
		}
		add(focus, nil)
		add(newest, nil)
		add(newest[:min(len(newest), 4)], nil)
		for _, s := range k.spans {
			add(slices.DeleteFunc(slices.Clone(newest), func(e *entry) bool { return e.end() == 0 || e.monthsTo(newest[0]) >= s.months }), nil)
		}
	}
	return list
}

// alongLines adds what k may say of the lines that its words name: of the periods that they point to and, at a cost, of any.
func (t *tracer) alongLines(k *claim, near, far []*claim, list []outcome) []outcome {
	others := slices.Concat(near, far)
	for _, l := range t.subjects(k, near) {
		// A line that the figure's own words name comes before one that was carried over, or a ratio that none names.
		cost := implied * btoi(k.label.shared(l.label) == nil && !k.carried)
		focus := k.focus(l, others, false)
		t.work += len(l.head()) * len(l.head()) / 2
		for i, entries := range [][]*entry{focus, slices.DeleteFunc(slices.Clone(k.focus(l, others, true)), func(e *entry) bool { return slices.Contains(focus, e) })} {
			first := len(list)
			if list = k.along(l, entries, list); i == 0 {
				list = k.totals(l, focus, list)
			}
			for j := first; j < len(list); j++ {
				list[j].cost += cost + i*remote - 1
			}
		}
	}
	return list
}
