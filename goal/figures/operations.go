package figures

import (
	"math"
	"slices"
	"strings"
)

// comparable reports whether k may be a change or a ratio from a to b.
func (k *claim) comparable(a, b operand) bool {
	switch {
	case !mayJoin(a, b):
		return false
	case a.h != nil && b.h != nil && (a.h != b.h && k.unit != times || k.cues.has(cOther) && (a.field == volume) == (b.field == volume)):
		return false
	case a.claim == nil || b.claim == nil || a.claim.sentence != b.claim.sentence:
		return true
	case k.inRow && a.claim.sentence != k.sentence && a.claim.inRow && a.claim.cell != k.cell && b.claim.cell != k.cell: // both are of another row and column
		return false
	}
	if base := cHigh | cLow | cAverage; k.cues.has(cCompare) && b.claim.cues.has(base) && !a.claim.cues.has(base) && b.claim.start > k.start {
		return false // "5% off its high" is 5% of the high
	}
	return k.cues.has(cCompare) || !b.claim.cues.has(cFrom) || a.claim.cues.has(cFrom)
}

// mayJoin reports whether what the sources say of two operands allows them to be related.
func mayJoin(a, b operand) bool {
	x, y := a.measures(), b.measures()
	switch {
	case x == nil && y == nil || overlap(x, y):
		return true
	case overlap(slices.Concat(x, y), []string{"rsi", "sharpe", "sortino", "beta", "turnover"}): // scores
		return false
	case x == nil || y == nil:
		return true
	case a.unit != plain && b.unit != plain:
		return overlap(x, []string{"drawdown", "volatility"}) && overlap(y, []string{"return"})
	}
	e, f := a.entry, b.entry
	return e == nil || f == nil || e.date == f.date || e.date.day == 0 || f.date.day == 0 || e.use != f.use
}

func (a operand) measures() []string {
	switch {
	case a.entry != nil:
		return a.entry.label.measures
	case a.h != nil && a.field != volume:
		return []string{lastPrice}
	}
	return nil
}

// mayGive reports whether an operation on a and b can give what k is said to be. The level of a measure takes one of its formulas.
func (k *claim) mayGive(formula string, a, b operand) bool {
	if k.level == nil {
		return !k.unscaled
	}
	return slices.ContainsFunc(k.level, func(name string) bool {
		m := vocabulary().measures[name]
		if m.formulas == "" {
			return name == "other_margin" && formula == ratio && a.unit == plain || !k.isDatum && k.scale > 1 ||
				k.cues.has(cSum|cAverage) && overlap(a.measures(), k.level) && a.entry.isBeside(b.entry) && k.scale > 1 ||
				(name == "return" || name == "drawdown") && formula == change && a.unit == plain && (a.entry == nil || a.entry.label.measures == nil || a.entry.label.measures[0] == lastPrice)
		}
		if a.unit == percent && b.unit == plain && k.scale > 1 && !k.isDatum { // a share of an amount
			return true
		}
		parts := m.parts()
		fits := func(o operand) bool {
			return o.measures() == nil || o.entry != nil && o.entry.line != nil && o.entry.line.made || overlap(o.measures(), parts) || name == "eps" && o.h == nil && o.value > 1e5
		}
		return slices.Contains(parts, strings.Fields(formula)[1]) && formula != change && fits(a) && fits(b) && (a.unit == plain || name == "calmar")
	})
}

// relate adds what k may say of a and b, each at a cost that is higher where its words do not suggest it.
func (k *claim) relate(a, b operand, list []outcome) []outcome {
	cost := a.costWith(b)
	if cost > farthest || !k.comparable(a, b) {
		return list
	}
	for i, p := range slices.Compact([]pair{{a.point, b.point}, {a.written(), b.written()}}) {
		k.operations(a, b, p.from.value, p.to.value, func(value float64, formula string, suggested bool, otherwise int) {
			if !k.isLike(value) || !k.mayGive(formula, a, b) {
				return
			}
			signed := formula == change || formula == difference && a.unit == plain
			o := outcome{value: value, formula: formula, signed: signed, pair: p, of: [2]*claim{a.claim, b.claim}, cost: cost, again: i > 0}
			if !suggested {
				o.cost += otherwise
			}
			list = append(list, o)
		})
	}
	return list
}

func (k *claim) operations(a, b operand, from, to float64, add func(value float64, formula string, suggested bool, otherwise int)) {
	moves, alike := k.cues.has(cMove|cCompare|cRange), from/to > 0.1 && from/to < 10
	isShare := k.cues.has(cShare)
	// A change runs forward in time, and a comparison either way.
	isBackward := a.h != nil && b.h != nil && (a.bar > b.bar || a.bar == b.bar && (a.field == closing || b.field == open)) && a.mean == 0 && b.mean == 0 ||
		a.entry != nil && b.entry != nil && a.entry.line == b.entry.line && (a.entry.end() > b.entry.end() || b.entry.earlier && !a.entry.earlier)
	mayChange := !isBackward || k.cues.has(cCompare) || k.direction == 0
	switch {
	case a.h != nil && b.h != nil && (a.field == volume) != (b.field == volume):
		if k.unit == plain && k.scale > 1 && a.field == volume {
			add(to*from, product, k.money, unusual)
		}
	case a.unit != b.unit:
		if a.unit != times && a.unit != plain && b.unit == plain && k.unit == plain && !k.isDatum && (b.h == nil || b.role&asLatest != 0) {
			add(to*math.Abs(from)/100, product+" / 100", false, unusual)
			add(to/math.Abs(from)*100, ratio+" * 100", false, unsuggested)
		}
	case a.unit != plain && k.unit == plain:
		if !k.money && k.scale == 1 && k.step < 1 && !k.isDatum {
			add(to/from, ratio, false, unusual+unsuggested*btoi(!isShare))
		}
	case a.unit == plain && k.unit == points:
	case k.unit == times:
		add(to/from, ratio, alike && (a.h == nil || a.field == volume || !k.ofVolume()), unusual)
		if k.direction > 0 && mayChange { // 增长2.3倍
			add(to/from-1, change, true, 0)
		}
	case a.unit != plain:
		if to > from && a.unit != times && (k.unit == points || !k.cues.has(cTo) && k.sign == 0 || k.inRow) {
			add(to-from, difference, k.unit == points || k.cues.has(cChange|cCompare), unsuggested)
		}
		if to > from && k.unit == percent && a.unit == percent && k.cues.has(cSum) && from > 0 {
			add(to+from, sum, true, 0)
		}
		if k.unit == percent && alike && !a.isChange() && !b.isChange() {
			add((to/from-1)*100, change, false, unusual+unusual*btoi(!moves))
		}
		if k.unit == percent && alike && isShare {
			add(to/from*100, ratio, false, unusual)
		}
	case k.unit == percent:
		isApart := a.entry != nil && b.entry != nil && !a.entry.isBeside(b.entry) && (a.claim == nil || b.claim == nil) && !k.cues.has(cCompare)
		if alike && mayChange && !isApart {
			add((to/from-1)*100, change, moves && (!isBackward || k.cues.has(cCompare) && k.direction > 0), unusual)
		}
		if isPrices := a.h != nil && b.h != nil && a.field != volume; (k.direction == 0 || isShare || k.wide.has(cShare) && k.sign != 0) && (!isPrices || k.cues.has(cHigh|cAverage)) {
			add(to/from*100, ratio, isShare || k.ofVolume(), unusual+unusual*btoi(!k.wide.has(cShare)))
		}
		if h := a.h; k.cues.has(cPart) && h != nil && b.h == h && from < to {
			add((h.bars[h.last()].values[closing]-from)/(to-from)*100, position, true, 0)
		}
	default:
		if (alike && mayChange || from*to < 0) && (k.direction == 0 || !k.own.has(cTo) || k.cues.has(cCompare|cChange)) {
			add(to-from, difference, moves, unsuggested)
		}
		if alike && to > from && k.cues.has(cSum) || from*to < 0 && to > from && k.scale > 1 {
			add(to+from, sum, true, 0)
		}
		if alike && to > from && k.cues.has(cAverage) && a.claim != nil && b.claim != nil {
			add((to+from)/2, "("+sum+") / 2", true, 0)
		}
		if k.scale == 1 && (k.step < 1 || isShare) && (!k.money || isShare) && from > 0 && (a.h == nil || b.h == nil || a.costWith(b) <= inSentence) {
			add(to/from, ratio, k.cues.has(cShare|cOther) && (!k.money || !alike || from > 1e5), unsuggested)
		}
		if to > from && !alike && k.value >= 1e3 {
			add(to*from, product, false, unusual)
		}
	}
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// restate adds the other ways to put a percentage: what is left of the whole, and what a stake grows to.
func (k *claim) restate(a operand, list []outcome) []outcome {
	add := func(value float64, formula string) {
		list = append(list, outcome{value: value, formula: formula, pair: pair{point{value: 100}, a.point}, of: [2]*claim{nil, a.claim}, cost: a.cost})
	}
	switch {
	case a.unit != percent || k.unit == points || k.isDatum:
	case k.unit == percent && a.value > 0 && a.value < 100 && k.cues.has(cRest):
		add(100-a.value, "%[2]s - %[1]s")
	case k.unit != percent && k.scale == 1 && (k.unit == times || k.wide.has(cStake)) && (a.isChange() || a.entry != nil && slices.Contains(a.entry.label.measures, "return")):
		stake := math.Pow10(int(math.Round(math.Log10(k.value / (1 + a.value/100)))))
		add(stake*(1+a.value/100), format(stake)+" * (1 + %s / %s)")
	}
	return list
}
