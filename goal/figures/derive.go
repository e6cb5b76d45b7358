package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"swarm/events"
)

// maxOperands bounds the figures on each side of one that it may be derived from.
const maxOperands = 12

// outcome is a value that follows from two others.
type outcome struct {
	value   float64
	formula string // of to, then from
	signed  bool
	pair
	of [2]*claim // the figures that pair came from, if any
}

// Formulas of an outcome.
const (
	change     = "%s / %s - 1"
	ratio      = "%s / %s"
	difference = "%s - %s"
	sum        = "%s + %s"
	yearly     = "%s / %s, as a yearly rate"
	level      = "" // to alone, which a formula gave
)

func (o *outcome) String() string {
	if o.formula == level {
		return o.to.name()
	}
	return fmt.Sprintf(o.formula, o.to, o.from)
}

// outcomes lists what k may say of p, given its unit.
func (k *claim) outcomes(p pair, list []outcome) []outcome {
	from, to := p.from.value, p.to.value
	if from == 0 || to == 0 || p.from == p.to {
		return list
	}
	add := func(value float64, formula string) {
		list = append(list, outcome{value: value, formula: formula, signed: formula == change || formula == difference || formula == yearly, pair: p})
	}
	loose := p.from.h == nil || p.to.h == nil
	switch k.unit {
	case percent:
		add((to-from)/math.Abs(from)*100, change)
		if a, b := p.from.entry, p.to.entry; k.cues.has(cCompound) && a != nil && b != nil && a.date.year > 0 && a.monthsTo(b) > 12 {
			add((math.Pow(to/from, 12/float64(a.monthsTo(b)))-1)*100, yearly)
		}
		if k.direction == 0 && (loose || k.cues.has(cShare|cVolume)) || k.cues.has(cShare) {
			add(to/from*100, ratio)
		}
	case times:
		add(to/from, ratio)
	case plain:
		if k.cues.has(cPercent | cChange) {
			add((to/from-1)*100, change)
			add(to/from-1, change)
		}
		if loose || k.cues.has(cMove|cRange|cCompare) {
			add(to-from, difference)
		}
		if k.cues.has(cShare) {
			add(to+from, sum)
		}
		if (k.cues.has(cShare) || k.cues.has(cOther) && !k.isDatum) && k.scale == 1 {
			add(to/from, ratio)
		}
	}
	return list
}

// among finds k in list. Unless the words singled the list out, the match must be no likely accident.
func (k *claim) among(list []outcome, singled bool) *outcome {
	b := k.band()
	crowd := crowdAround(b)
	var found *outcome
	for i, o := range list {
		if o.signed && o.value*float64(k.direction) < 0 {
			continue
		}
		if crowd.add(math.Abs(o.value)); found == nil && b.holds(math.Abs(o.value)) {
			found = &list[i]
		}
	}
	if !singled && crowd.chance() > pairChance {
		return nil
	}
	return found
}

func (k *claim) derive(o *outcome, status, source string) bool {
	k.finding = finding{status, source, o.String(), point{value: o.value}}
	if o.formula == level && k.unit == plain {
		k.point.entry = o.to.entry
	}
	return true
}

// derive looks for what claims[i] follows from.
func (t *tracer) derive(i int) {
	k := t.claims[i]
	near, far := t.operands(i)
	t.readSources()
	k.isDatum = len(k.label.measures) == 1 && len(t.measured(k.label.measures[0], 0)) > 0
	for _, v := range k.variants(t.text) {
		if v != k && t.inFacts(v, false) || t.fromCalculation(v) || t.fromBars(v, near) || t.fromFigures(v, near, far) || t.fromLines(v, near, far) {
			k.finding = v.finding
			return
		}
	}
}

// variants lists k, and what else it may mean: "6.1 points" may be percentage points, and a named amount may leave its scale to a heading.
func (k *claim) variants(text string) []*claim {
	found := []*claim{k}
	add := func(scale float64, u unit) {
		v := *k
		v.rescale(scale, u)
		v.unscaled, found = u == plain, append(found, &v)
	}
	switch {
	case k.unit != plain || k.scale != 1:
	case hasAnyPrefix(strings.TrimLeft(text[k.end:], " -"), "point", "pt", "个点"):
		add(1, points)
	case k.label.measures != nil && k.digitCount() >= 3 && !k.cues.has(cPrice):
		for _, scale := range tableScales {
			add(scale, plain)
		}
	}
	return found
}

// operands lists the figures near claims[i] in its paragraph that have a finding: those of its sentence, and the rest.
func (t *tracer) operands(i int) (near, far []*claim) {
	k := t.claims[i]
	for _, other := range t.claims[max(0, i-maxOperands):min(len(t.claims), i+maxOperands+1)] {
		switch {
		case other.status == "" || other.paragraph != k.paragraph:
		case other.sentence == k.sentence:
			near = append(near, other)
		default:
			far = append(far, other)
		}
	}
	return near, far
}

// comparable reports whether k may be a change or a ratio from a to b.
func (k *claim) comparable(a, b *claim) bool {
	p, q := a.point, b.point
	switch {
	case a == b || a.unit != b.unit || a.unit == times, !k.mayJoin(p.entry, q.entry):
		return false
	case a.unit != plain:
		return k.unit == points || k.unit == percent && k.cues.has(cChange|cCompare) && a.sentence == k.sentence && b.sentence == k.sentence
	case k.unit == points:
		return false
	case p.h == nil || q.h == nil:
		return k.cues.has(cCompare) || !b.cues.has(cFrom) || a.cues.has(cFrom) || a.sentence != b.sentence
	case (p.field == volume) != (q.field == volume), p.h != q.h && k.unit != times && !k.cues.has(cCompare), k.cues.has(cOther):
		return false
	}
	if base := cHigh | cLow | cAverage; k.cues.has(cCompare) && b.cues.has(base) && !a.cues.has(base) {
		return false // "5% off its high" is 5% of the high
	}
	// A change runs forward in time, and a comparison either way.
	return p.bar <= q.bar || p.mean > 0 || k.cues.has(cCompare) || k.unit == times
}

// mayJoin reports whether what the sources say of two operands allows k to be made from them.
func (k *claim) mayJoin(a, b *entry) bool {
	if a == nil || b == nil || a.label.measures == nil || b.label.measures == nil {
		return true
	}
	if !overlap(a.label.measures, b.label.measures) && a.date != b.date && a.date.day > 0 && b.date.day > 0 && a.use == b.use {
		return false
	}
	return k.label.measures == nil || slices.ContainsFunc(k.label.measures, func(name string) bool {
		parts := strings.FieldsFunc(name+" "+vocabulary().measures[name].formulas, func(r rune) bool { return r == ' ' || r == ',' })
		return overlap(parts, a.label.measures) || overlap(parts, b.label.measures) || len(parts) == 1 && vocabulary().measures[name].isRate
	})
}

// fromFigures derives k from two other figures: best both of its own sentence, then one, then neither.
func (t *tracer) fromFigures(k *claim, near, far []*claim) bool {
	tiers := [][][2][]*claim{{{near, near}}, {{near, far}, {far, near}}, {{far, far}}}
	// The change of a named day or month is for the bars to give, not for prices of other sentences.
	isDated := k.dating == byClause && len(k.dates) == 1 && !k.cues.has(cCompare|cSince|cFrom)
	for tier, sides := range tiers {
		list := t.list[:0]
		for _, side := range sides {
			for _, a := range side[0] {
				for _, b := range side[1] {
					if tier == 0 || !isDated || a.point.h == nil || b.point.h == nil {
						list = k.combine(a, b, list)
					}
				}
			}
		}
		t.list = list
		o := k.among(list, tier == 0 && len(near) <= 3)
		switch {
		case o == nil:
		case o.of[0].status == events.Proposed || o.of[1].status == events.Proposed:
			return k.derive(o, events.Proposed, "")
		default:
			return k.derive(o, events.Derived, cmp.Or(o.of[1].source, o.of[0].source))
		}
	}
	return false
}

// combine adds what k may say of a and b, from their sources' values and from those written.
func (k *claim) combine(a, b *claim, list []outcome) []outcome {
	if !k.comparable(a, b) {
		return list
	}
	first := len(list)
	for _, p := range slices.Compact([]pair{{a.point, b.point}, {a.written(), b.written()}}) {
		if a.unit == plain {
			list = k.outcomes(p, list)
		} else {
			list = append(list, outcome{value: p.to.value - p.from.value, formula: difference, pair: p})
		}
	}
	for i := first; i < len(list); i++ {
		list[i].of = [2]*claim{a, b}
	}
	return list
}

// written is k's point, rounded as the text has it.
func (k *claim) written() point {
	p := k.point
	p.value = math.Copysign(k.value, p.value)
	return p
}

// fromBars derives k from a change in the bars that its words point to.
func (t *tracer) fromBars(k *claim, near []*claim) bool {
	if k.cues.has(cOther) || k.unit == points || k.unit == plain && (!k.cues.has(cMove) || k.cues.has(cTo) && !k.cues.has(cChange|cPercent)) {
		return false
	}
	for tier, histories := range t.about(k, near) {
		var list []outcome
		for _, h := range histories {
			s := h.settingOf(k)
			moves := s.moves(near, k.cues.has(cVolume) && k.unit != plain)
			if p := k.before; p != nil && p.point.field == volume && !k.cues.has(cField) { // "3M shares, 19% more than the day before"
				moves = append(moves, s.moves(near, true)...)
			}
			for _, p := range moves {
				list = k.outcomes(p, list)
			}
			if k.cues.has(cRange) && k.unit == percent { // the amplitude of Chinese quotes
				for _, i := range s.days {
					if before := h.point(i-1, closing); before.h != nil {
						width := point{value: h.bars[i].values[high] - h.bars[i].values[low]}
						list = append(list, outcome{value: width.value / before.value * 100, formula: "%s / %s, for the next day's range", pair: pair{before, width}})
					}
				}
			}
			for _, target := range near {
				if target.status == events.Proposed && target.unit == plain {
					if o := k.among(k.outcomes(pair{h.point(h.last(), closing), target.point}, nil), true); o != nil {
						return k.derive(o, events.Proposed, "")
					}
				}
			}
		}
		if o := k.among(list, tier == 0 && len(histories) <= 2); o != nil {
			if o.to.h == nil {
				return k.derive(o, events.Derived, o.from.h.sourceOf(o.from.bar))
			}
			return k.derive(o, events.Derived, o.to.h.sourceOf(o.to.bar))
		}
		if len(list) > 0 && k.excerpt == "" && len(histories) == 1 && k.unit == percent && k.cues.has(cMove) {
			k.excerpt = fmt.Sprintf("the data gives %+.2f%% for "+list[0].formula, list[0].value, list[0].to, list[0].from)
		}
	}
	return false
}
