package figures

import (
	"math"
	"slices"

	"swarm/events"
)

// Writers relate any two numbers, in more ways than words can be listed for. This file
// gathers the values that a figure may be made from, each at a cost for how far-fetched it is.

// maxOperands bounds the figures on each side of one that it may be derived from.
const maxOperands = 16

// How far-fetched an operand is, and what is done with two.
const (
	adjacent    = 0
	inSentence  = 1
	implied     = 2 // by the sentence before, or by words without a figure
	inParagraph = 4
	remote      = 6
	farthest    = 10

	unusual     = 2
	unsuggested = 4
	never       = farthest + 1
)

// operand is a value that a figure may be made from.
type operand struct {
	point
	unit  unit
	cost  int
	claim *claim // nil unless the text has it
	role  role
}

// role is why a value that the text does not give is an operand.
type role uint8

const (
	asNamed   role = 1 << iota // by a date or a measure
	asLatest                   // the last close
	asStart                    // of the last day, week or month
	asExtreme                  // of all the bars
)

// costWith is how far-fetched it is to relate a and b.
func (a operand) costWith(b operand) int {
	switch x, y := a.claim, b.claim; {
	case x == nil && y == nil && (a.role|b.role)&asLatest == 0 && (a.entry != nil || b.entry != nil) && a.role&b.role&asNamed != 0:
		return max(a.cost, b.cost) + unusual
	case x != nil && y != nil && (x.sentence == y.sentence || x.inRow && y.inRow && x.cell == y.cell ||
		x.follows == y || y.follows == x || x.place == y.place && x.paragraph == y.paragraph),
		a.role&b.role&asNamed != 0, a.role&b.role&asExtreme != 0 && (a.field == closing) == (b.field == closing), a.entry.isBeside(b.entry):
		return max(a.cost, b.cost)
	case a.role&asLatest != 0 && a.cost > b.cost:
		return b.cost + 1
	case b.role&asLatest != 0 && b.cost > a.cost:
		return a.cost + 1
	case (a.role|b.role)&asLatest != 0, x != nil && b.role&asNamed != 0, y != nil && a.role&asNamed != 0:
		return max(a.cost, b.cost) + 1
	case x == nil && y == nil:
		return never
	}
	return a.cost + b.cost
}

// operands lists the figures near claims[i] that have a finding: those of its sentence, and the rest of its paragraph and the one before.
func (t *tracer) operands(i int) (near, far []*claim) {
	k := t.claims[i]
	for _, other := range t.claims[max(0, i-maxOperands):min(len(t.claims), i+maxOperands+1)] {
		switch {
		case other.status == "" || other == k || other.paragraph != k.paragraph && other.paragraph != k.paragraph-1,
			other.status == events.Proposed && other.isRoundLevel() && !other.cues.has(cPrice|cPropose):
		case other.sentence == k.sentence:
			near = append(near, other)
		default:
			far = append(far, other)
		}
	}
	return near, far
}

// pool lists what k may be made from, each value once.
func (t *tracer) pool(k *claim, near, far []*claim) (found []operand) {
	add := func(o operand) {
		i := slices.IndexFunc(found, func(p operand) bool { return math.Abs(p.value-o.value) <= math.Abs(o.value)*1e-6 && p.unit == o.unit })
		switch {
		case o.value == 0:
		case i < 0:
			found = append(found, o)
		default:
			found[i].cost, found[i].role = min(found[i].cost, o.cost), found[i].role|o.role
		}
	}
	others := slices.Concat(near, far)
	for _, a := range others {
		cost := inParagraph
		switch {
		case a.sentence == k.sentence && max(a.place-k.place, k.place-a.place) <= 2:
			cost = adjacent
		case a.sentence == k.sentence:
			cost = inSentence
		case a.sentence == k.sentence-1 && a.paragraph == k.paragraph && !k.inRow:
			cost = implied
		case a.paragraph != k.paragraph && !a.inRow:
			cost = remote
		}
		add(operand{point: a.point, unit: a.unit, cost: cost, claim: a})
	}
	for _, a := range slices.Clone(found) {
		for _, e := range a.entry.beside() {
			o := operand{point: e.point(), unit: e.unit, cost: min(a.cost+implied+1, remote)}
			if e.line != a.entry.line && e.row != nil && e.date != (date{}) {
				o.cost = remote - 1
			}
			if e.unit == a.entry.unit && (e.line == a.entry.line || e.row != nil) { // in the scale and the unit that the text gives them
				o.value, o.unit = e.value*math.Abs(a.value/a.entry.value), a.unit
			}
			if a.cost <= implied {
				add(o)
			}
		}
	}
	for i, l := range []label{k.label, k.context} {
		cost := implied + i
		if i > 0 && k.unit == percent && k.wide.has(cShare) {
			l = l.with(label{measures: []string{revenue}})
		}
		if i == 0 && k.wide.has(cStake) {
			l = l.with(label{measures: []string{"return"}})
		}
		if slices.Contains(l.measures, "eps") && k.cues.has(cShare) { // "per share"
			l = l.with(label{measures: []string{"share_count"}})
		}
		var named []*entry
		for _, l := range t.linesOf(l) {
			if focus := k.focus(l, near, false); len(focus) <= 2 && (!l.made || l.entries[0].unit == plain) {
				named = append(named, slices.DeleteFunc(slices.Clone(focus), func(e *entry) bool { return e.line == nil || !k.fitsKey(e) })...)
			}
		}
		for _, e := range named {
			if len(named) <= 12 {
				add(operand{point: e.point(), unit: e.unit, cost: cost, role: asNamed})
			}
		}
	}
	isOfPrices := k.sure || k.wide.has(cPrice) || k.cues.has(cVolume|cAverage) || slices.Contains(k.context.measures, lastPrice) || slices.Contains(k.context.words, "stock") ||
		!slices.ContainsFunc(found, func(o operand) bool { return o.claim != nil && o.cost < remote })
	histories := slices.Concat(t.about(k, others)...)
	for i, h := range histories[:min(len(histories), 3)] {
		if slices.Contains(histories[:i], h) {
			continue
		}
		last := h.point(h.last(), closing)
		if isOfPrices || slices.ContainsFunc(found, func(o operand) bool {
			return o.h == h || o.unit == plain && math.Abs(math.Log(o.value/last.value)) < 0.4
		}) {
			h.landmarks(k, near, add)
		}
	}
	return found
}

// landmarks gives the values of the days that k's sentence names, and those that any report may measure from.
func (h *history) landmarks(k *claim, near []*claim, add func(operand)) {
	at := func(i int, f field, cost int, as role) { add(operand{point: h.point(i, f), cost: cost, role: as}) }
	s := h.statsOf(h.whole[0])
	fields := []field{closing}
	if k.ofVolume() || k.wide.has(cVolume) && k.unit == plain {
		fields = append(fields, volume)
		add(operand{value: s.mean[volume], h: h, bar: h.last(), field: volume, mean: len(h.bars), cost: inParagraph, role: asNamed})
	}
	within := remote // what happened within a day
	if k.wide.has(cOpen | cHigh | cLow | cRange) {
		within = implied + 1
	}
	for _, f := range fields {
		other := unusual * btoi((f == volume) != k.ofVolume() && k.unit != plain)
		for _, a := range near {
			if p := a.point; p.h == h && p.mean == 0 && p.field == f && k.cues.has(cPrevious) {
				at(p.bar-1, f, adjacent, asNamed)
			}
		}
		for _, d := range k.mentioned {
			for _, w := range h.resolve(d, k.years) {
				at(w.last, f, implied+other, asNamed)
				at(w.first-1, f, inParagraph+other+unusual*btoi(d.day > 0 && !k.cues.has(cSum|cSince|cDay|cPrevious)), asNamed)
				if st := h.statsOf(w); f == closing && (within < remote || k.cues.has(cCompare|cFrom)) {
					at(w.first, open, within+unsuggested*btoi(!k.wide.has(cOpen)), asNamed)
					at(st.most[high], high, within, asNamed)
					at(st.least[low], low, within, asNamed)
				}
			}
		}
		for _, p := range h.settingOf(k).bases(f) {
			add(operand{point: p, cost: inSentence + other, role: asNamed})
		}
		at(h.last(), f, implied+other, asLatest)
		at(h.last()-1, f, inParagraph+other, asStart)
	}
	for _, w := range h.calendar(cWeek|cMonth, h.last()) {
		at(w.first-1, closing, remote, asStart)
	}
	cost := func(c cue) int {
		if (k.wide | k.earlier).has(c | cRange | cDrawdown) {
			return implied
		}
		return remote
	}
	at(s.most[closing], closing, cost(cHigh), asExtreme)
	at(s.most[high], high, cost(cHigh), asExtreme)
	at(s.least[closing], closing, cost(cLow), asExtreme)
	at(s.least[low], low, cost(cLow), asExtreme)
}

// ofVolume reports whether k may be a change of volume, as in "3M shares, 19% more than the day before".
func (k *claim) ofVolume() bool {
	return k.cues.has(cVolume) || k.before != nil && k.before.point.field == volume && !k.cues.has(cPrice)
}

// sourcePairs lists the values that stand side by side in the small sources that the text has figures from.
func (t *tracer) sourcePairs() [][2]operand {
	const most, longest = 300, 4
	if t.sideBySide != nil {
		return t.sideBySide
	}
	cited, seen := map[*Use]bool{}, map[*line]bool{}
	for _, k := range t.claims {
		if e := k.point.entry; e != nil {
			cited[e.use] = true
		}
	}
	t.sideBySide = [][2]operand{}
	for _, l := range t.lines {
		for _, l := range []*line{l, l.entries[0].sentence} {
			if l == nil || seen[l] || len(l.entries) > longest || l.across && l.label.empty() || !cited[l.entries[0].use] || len(t.sideBySide) > most {
				continue
			}
			seen[l] = true
			for _, a := range l.entries {
				for _, b := range l.entries {
					if a != b && a.unit == b.unit && (l == a.line || a.line != b.line) {
						t.sideBySide = append(t.sideBySide, [2]operand{{point: a.point(), unit: a.unit, cost: remote}, {point: b.point(), unit: b.unit, cost: remote}})
					}
				}
			}
		}
	}
	return t.sideBySide
}

// pairings adds what k may say of any two values that the text gives or points to.
func (t *tracer) pairings(k *claim, near, far []*claim, list []outcome) []outcome {
	pool := t.pool(k, near, far)
	t.work += len(pool)*len(pool) + len(t.sourcePairs())
	for i, a := range pool {
		for j, b := range pool {
			if i != j {
				list = k.relate(a, b, list)
			}
		}
		list = k.restate(a, list)
	}
	for _, p := range t.sourcePairs() {
		if k.context.shared(p[0].entry.terms().with(p[1].entry.terms())) != nil {
			p[0].cost, p[1].cost = implied+1, implied+1
		}
		list = k.relate(p[0], p[1], list)
	}
	return k.columnTotals(far, list)
}

// columnTotals adds the sum and the mean of each column of the table before k.
func (k *claim) columnTotals(far []*claim, list []outcome) []outcome {
	for i, a := range far {
		inColumn := func(b *claim) bool { return b.inRow && b.cell == a.cell && b.start < k.start }
		if !inColumn(a) || slices.ContainsFunc(far[:i], inColumn) || a.unit != k.unit || k.inRow && k.cell != a.cell {
			continue
		}
		total, count := 0.0, 0.0
		for _, b := range far[i:] {
			if inColumn(b) {
				total, count = total+b.point.value, count+1
			}
		}
		if !k.wide.has(cSum) && !k.cues.has(cAverage) || k.cues.has(cCompare) {
			break
		}
		o := outcome{formula: "%s, the sum of a column, / %s", of: [2]*claim{a, a}, cost: implied}
		for _, parts := range []float64{1, count} {
			if o.value, o.pair = total/parts, (pair{point{value: parts}, point{value: total}}); count > 1 {
				list = append(list, o)
			}
		}
	}
	return list
}

// written is a's point, rounded as the text has it.
func (a operand) written() point {
	p := a.point
	if a.claim != nil {
		p.value = math.Copysign(a.claim.value, p.value)
	}
	return p
}

func (a operand) isChange() bool {
	return a.claim != nil && a.claim.cues.has(cMove) && !a.claim.cues.has(cTo|cFrom) && a.claim.sign == 0
}
