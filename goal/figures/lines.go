package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"swarm/events"
)

// A report seldom prints what a margin or a growth rate was worked out from. Its
// words say what it is of, and this file works it out again from the lines so named.

// Bounds on the work for one figure.
const (
	maxLines  = 12
	maxLength = 200 // of a line
)

// measured lists the lines that hold a measure, and those that its formulas give.
func (t *tracer) measured(name string, depth int) []*line {
	id := fmt.Sprint(name, depth)
	found, ok := t.byMeasure[id]
	if ok {
		return found
	}
	for _, l := range t.lines {
		if slices.Contains(l.label.measures, name) && len(found) < maxLines {
			found = append(found, l)
		}
	}
	if name == lastPrice {
		found = append(t.closes(), found...)
	}
	m := vocabulary().measures[name]
	for formula := range strings.SplitSeq(m.formulas, ",") {
		parts := strings.Fields(formula)
		if len(parts) == 0 || depth == 0 {
			break
		}
		for _, a := range t.operandLines(parts[0], depth-1) {
			for _, b := range t.operandLines(parts[2], depth-1) {
				if l := t.join(a, parts[1][0], b); l != nil && len(found) < 2*maxLines {
					found = append(found, &line{label: label{measures: []string{name}}, entries: l.entries, made: true})
				}
			}
		}
	}
	t.byMeasure[id] = found
	return found
}

// operandLines leaves out what a formula gives where a source has the measure itself.
func (t *tracer) operandLines(name string, depth int) []*line {
	if found := t.measured(name, 0); len(found) > 0 {
		return found
	}
	return t.measured(name, depth)
}

// closes has the last close of each symbol that the text may be about, which goes with any period.
func (t *tracer) closes() (found []*line) {
	for _, h := range t.about(&claim{}, nil)[0] {
		if p := h.point(h.last(), closing); len(found) < maxLines && (len(t.named) == 0 || slices.Contains(t.named, h)) {
			found = append(found, new(line).add(&entry{value: p.value, name: p.name(), use: h.parts[0].use}))
		}
	}
	return found
}

type joint struct {
	a, b *line
	op   byte
}

// join works out "a op b" for each period that both have. It is nil if there is none.
func (t *tracer) join(a *line, op byte, b *line) *line {
	l, ok := t.joints[joint{a, b, op}]
	if ok || a == b {
		return l
	}
	l = &line{made: true}
	for i, x := range a.head() {
		for j, y := range b.head() {
			value := map[byte]float64{'+': x.value + y.value, '-': x.value - y.value, '*': x.value * y.value, '/': x.value / y.value}[op]
			if !together(x, i, y, j) || x.unit != y.unit || x.value == 0 || y.value == 0 || len(l.entries) >= maxLength {
				continue
			}
			e := *x
			if x.line == nil {
				e = *y
			}
			e.value, e.name, e.line, e.row = value, fmt.Sprintf("%s %c %s", x.point(), op, y.point()), l, nil
			if op == '/' {
				e.unit = times
			}
			l.add(&e)
		}
	}
	if l.entries == nil {
		l = nil
	}
	t.joints[joint{a, b, op}] = l
	return l
}

func (l *line) head() []*entry { return l.entries[:min(len(l.entries), maxLength)] }

// together reports whether x and y, the ith and the jth of their lines, are of the same period and owner.
func together(x *entry, i int, y *entry, j int) bool {
	switch {
	case x.line == nil || y.line == nil: // a close
		return true
	case x.row != nil && y.row != nil && x.use == y.use:
		return x.row == y.row || x.line == y.line && x.date == y.date
	case x.date != date{} && y.date != date{}:
		return x.date == y.date && (x.symbol == y.symbol || x.symbol == "" || y.symbol == "") && (x.use == y.use || slices.Equal(x.owner.words, y.owner.words))
	}
	return x.use == y.use && i == j
}

// linesOf lists the lines that l names: those of its measures, or else those that have most of its words.
func (t *tracer) linesOf(l label) []*line {
	var found []*line
	for _, name := range l.measures {
		found = append(found, t.measured(name, 2)...)
	}
	for _, word := range l.words {
		lines, ok := t.byMeasure[" "+word]
		for i := 0; !ok && i < len(t.lines) && len(lines) < maxLines; i++ {
			if slices.Contains(t.lines[i].label.words, word) {
				lines = append(lines, t.lines[i])
			}
		}
		t.byMeasure[" "+word], found = lines, append(found, lines...)
	}
	return distinct(found)
}

func distinct(lines []*line) (found []*line) {
	for _, l := range lines {
		if l != nil && !slices.Contains(found, l) && len(found) < 2*maxLines {
			found = append(found, l)
		}
	}
	return found
}

// subjects lists the lines that k may be a level or a change of, with the ratios between them.
func (t *tracer) subjects(k *claim, near []*claim) []*line {
	own, others := t.linesOf(k.topic), t.linesOf(k.context)
	if k.label.measures == nil || len(own) == 0 {
		own = append(own, t.linesOf(k.label)...)
	}
	if p := k.before; p != nil && p.point.entry != nil && (k.label.measures == nil || !k.cues.has(cMove)) {
		own = append(own, p.point.entry.line)
	}
	if k.next != nil && k.next.point.entry != nil && k.next.label.measures == nil {
		own = append(own, k.next.point.entry.line)
	}
	own = distinct(own)
	isLevel := !k.cues.has(cMove) || k.cues.has(cTo|cFrom|cShare)
	if k.unit == plain && (k.scale > 1 || !k.cues.has(cShare)) || k.unit == percent && !isLevel {
		return own
	}
	for _, a := range near {
		if a.point.entry != nil {
			others = append(others, a.point.entry.line)
		}
	}
	if k.cues.has(cShare) {
		others = append(others, t.measured(revenue, 0)...)
	}
	found := own
	for _, a := range own {
		for _, b := range distinct(others) {
			if a.entries[0].unit == plain {
				found = append(found, t.join(a, '/', b))
			}
		}
	}
	return distinct(found)
}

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
	isFirm := k.dating == byClause && !k.cues.has(cFrom|cSince|cCompare|cPrevious)
	if anyPeriod {
		narrow(func(e *entry) bool { return isFirm && slices.ContainsFunc(k.dates, e.mayBe) })
		return found
	}
	latest := slices.MaxFunc(found, func(a, b *entry) int { return cmp.Compare(a.end(), b.end()) }).end()
	if isFirm && narrow(func(e *entry) bool { return slices.ContainsFunc(k.dates, e.within) }) {
		return found
	}
	narrow(func(e *entry) bool {
		return e.end() == 0 || e.end() == latest || slices.ContainsFunc(k.dates, e.within) ||
			slices.ContainsFunc(others, func(a *claim) bool { return a.point.entry != nil && a.point.entry.date == e.date })
	})
	return found
}

// monthsTo is about how many months lie between the ends of two periods.
func (e *entry) monthsTo(later *entry) int {
	return int(math.Round(later.end().time().Sub(e.end().time()).Hours() / 24 / 30.44))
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
			if months == 12 || k.dating != loosely && slices.ContainsFunc(k.dates, b.within) || k.cues.has(cCompound|cFrom|cSince) && slices.Contains(focus, b) ||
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
			o := outcome{value: e.value, formula: level, pair: pair{to: point{entry: e}}}
			if k.unit == percent && e.unit == times {
				o.value *= 100
			}
			list = append(list, o)
		}
		if !k.cues.has(cMove|cCompare|cCompound) && k.unit != points && (k.unit == plain && !k.inRow || k.cues.has(cShare) || e.unit != plain && !k.inRow) {
			continue
		}
		for _, b := range k.bases(l, e, focus) {
			p := pair{b.point(), e.point()}
			switch {
			case e.unit == times && k.unit != plain && k.unit != times:
				if k.unit == points {
					list = append(list, outcome{value: (e.value - b.value) * 100, formula: difference, signed: true, pair: p})
				}
			case e.unit != plain:
				if k.unit != times {
					list = append(list, outcome{value: e.value - b.value, formula: difference, pair: p})
				}
			default:
				list = k.outcomes(p, list)
			}
		}
	}
	return k.totals(l, focus, list)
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
			list = append(list, outcome{value: total.value, formula: level, pair: pair{to: point{entry: total}}})
		}
	}
	if k.unit == percent && k.cues.has(cShare) && !l.made {
		for _, e := range focus {
			add(slices.DeleteFunc(slices.Clone(l.head()), func(o *entry) bool { return o.date != e.date || slices.Contains(o.owner.words, "total") }), e)
		}
	}
	if k.cues.has(cShare|cAverage|cWindow) || len(k.spans) > 0 {
		newest := slices.SortedStableFunc(slices.Values(l.head()), func(a, b *entry) int { return cmp.Compare(b.end(), a.end()) })
		add(focus, nil)
		add(newest, nil)
		add(newest[:min(len(newest), 4)], nil)
		for _, s := range k.spans {
			add(slices.DeleteFunc(slices.Clone(newest), func(e *entry) bool { return e.end() == 0 || e.monthsTo(newest[0]) >= s.months }), nil)
		}
	}
	return list
}

// fromLines derives k from the lines that its words name: first for the periods that they point to, then for any.
func (t *tracer) fromLines(k *claim, near, far []*claim) bool {
	lines, others := t.subjects(k, near), slices.Concat(near, far)
	for _, anyPeriod := range []bool{false, true} {
		list := t.list[:0]
		for _, l := range lines {
			list = k.along(l, k.focus(l, others, anyPeriod), list)
		}
		t.list = list
		if o := k.among(list, !anyPeriod && len(list) <= 4); o != nil {
			return k.derive(o, events.Derived, o.to.entry.use.ID)
		}
	}
	return false
}
