package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"swarm/events"
)

// outcome is a value that follows from two others.
type outcome struct {
	value   float64
	formula string // of to, then from
	signed  bool
	pair
	again bool // it is another outcome, from the operands as the text rounds them
	cost  int
	of    [2]*claim // the figures that pair came from, if any
}

// Formulas of an outcome.
const (
	change     = "%s / %s - 1"
	ratio      = "%s / %s"
	difference = "%s - %s"
	sum        = "%s + %s"
	product    = "%s * %s"
	position   = "where the last close stands, up to %s from %s"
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
		if k.cues.has(cChange) {
			add((to/from-1)*100, change)
		}
		if loose || k.cues.has(cMove|cRange|cCompare) {
			add(to-from, difference)
		}
	}
	return list
}

// among finds k in list. At most the given share of the figures near it may match too.
func (k *claim) among(list []outcome, chance float64) *outcome {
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
	if crowd.chance() > chance {
		return nil
	}
	return found
}

// chanceIf allows any chance for a list that the words singled out.
func chanceIf(singled bool) float64 {
	if singled {
		return 1
	}
	return pairChance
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
	k.level = k.levelOf()
	k.isDatum = slices.ContainsFunc(k.level, func(name string) bool { return len(t.measured(name, 0)) > 0 })
	for _, v := range k.variants(t.text) {
		if v != k && t.inFacts(v, false) || t.fromCalculation(v) || t.fromBars(v, near, far) || t.fromOthers(v, near, far) || v == k && t.fromUpstream(k) {
			k.finding = v.finding
			return
		}
	}
}

// levelOf lists the measures that k may be the level of. It is nil if k is a change, a share or a multiple of one.
func (k *claim) levelOf() (names []string) {
	said := k.label
	if k.carried && (k.unit == k.before.unit || k.cues.has(cTo|cFrom)) {
		said = k.topic
	}
	isEnd := k.cues.has(cTo|cFrom) || k.cues.has(cCompare) && k.carried && k.direction == 0
	isChange := k.unit == points || k.cues.has(cPercent) || !isEnd && (k.cues.has(cCompare|cChange) || k.direction != 0 && k.sign == 0)
	isGrowth := k.cues.has(cCompound) && len(k.context.measures) > 1 && k.label.measures != nil && !slices.Contains(k.label.words, "annual")
	if isChange || isGrowth {
		return nil
	}
	for _, name := range said.measures {
		m := vocabulary().measures[name]
		isRatio := strings.Contains(m.formulas, "/") && name != "eps"
		if name != lastPrice && (m.isRate && (k.unit != plain || k.value < 20) && k.scale == 1 || !m.isRate && (k.unit == plain || k.unit == times && isRatio)) {
			names = append(names, name)
		}
	}
	if k.unit == plain && k.value < 1 && k.cues.has(cChange) || len(k.label.words) > 0 && k.cues.has(cShare) && k.unit == plain && !slices.Contains(names, "eps") {
		return nil
	}
	return names
}

// variants lists k, and what else it may mean: "6.1 points" may be percentage points, and a named amount may leave its scale to a heading.
func (k *claim) variants(text string) []*claim {
	found := []*claim{k}
	add := func(scale float64, u unit) {
		v := *k
		v.rescale(scale, u)
		if u == percent {
			v.scale = 1
		}
		v.level = v.levelOf()
		v.unscaled, v.guessed, found = u == plain, true, append(found, &v)
	}
	switch {
	case k.unit != plain || k.scale != 1:
	case hasAnyPrefix(strings.TrimLeft(text[k.end:], " -"), "point", "pt", "个点"):
		add(1, points)
	case k.cues.has(cPercent) && !k.money:
		add(1, percent)
	case k.value < 1 && !k.money && (k.level == nil || k.topic.isRate()) && (k.cues.has(cMove|cShare) || k.label.isRate() || k.digitCount() >= 3):
		add(100, percent)
	case k.label.measures != nil && k.digitCount() >= 3 && !k.cues.has(cPrice):
		for _, scale := range tableScales {
			add(scale, plain)
		}
	}
	return found
}

// isOfSomethingElse reports whether k's words, or the figures around it, make it about something other than prices.
func (k *claim) isOfSomethingElse(others []*claim) bool {
	if p := k.before; k.carried && p.point.entry != nil && p.point.entry.label.measures != nil && !p.cues.has(cAverage|cPrice) { // "EPS of 1.57, up 12%"
		return true
	}
	if len(k.label.words) == 0 || k.inRow || k.sure || k.cues.has(cPrice|cVolume|cAverage|cDay|cWindow) || slices.Contains(k.label.words, "stock") || k.dating == byClause {
		return false
	}
	return !k.cues.has(cMove|cCompare) || !slices.ContainsFunc(others, func(a *claim) bool { return a.point.h != nil }) &&
		slices.ContainsFunc(others, func(a *claim) bool { return a.point.entry != nil && a.point.entry.row == nil })
}

// fromBars derives k from a change in the bars that its words point to.
func (t *tracer) fromBars(k *claim, near, far []*claim) bool {
	if k.cues.has(cOther) || k.unit == points || k.unit == plain && (!k.cues.has(cMove) || k.cues.has(cTo) && !k.cues.has(cChange|cPercent)) ||
		k.isOfSomethingElse(slices.Concat(near, far)) {
		return false
	}
	for tier, histories := range t.about(k, near) {
		var list []outcome
		for _, h := range histories {
			s := h.settingOf(k)
			var moves []pair
			if !k.own.has(cVolume) || k.unit == plain {
				moves = s.moves(near, false)
			}
			if k.ofVolume() && k.unit != plain {
				moves = append(moves, s.moves(near, true)...)
			}
			for _, p := range moves {
				list = k.outcomes(p, list)
			}
			if k.cues.has(cRange) && k.unit == percent { // the amplitude of Chinese quotes
				for _, i := range s.days {
					if before := h.point(i-1, closing); before.h != nil {
						width := point{value: h.bars[i].values[high] - h.bars[i].values[low]}
						list = append(list, outcome{value: width.value / before.value * 100, formula: "%s, the day's range, / %s", pair: pair{before, width}})
					}
				}
			}
		}
		if o := k.among(list, chanceIf(len(histories) <= 2 && (tier == 0 || len(list) <= 8))); o != nil {
			return k.derive(o, events.Derived, cmp.Or(sourceOf(o.to, nil), sourceOf(o.from, nil)))
		}
		if len(list) > 0 && k.excerpt == "" && len(histories) == 1 && k.unit == percent && k.cues.has(cMove) {
			k.excerpt = fmt.Sprintf("the data gives %+.2f%% for "+list[0].formula, list[0].value, list[0].to, list[0].from)
		}
	}
	return false
}
