package figures

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"swarm/events"
)

// fromCalculation finds k among the results of calculations whose operands all have a source.
func (t *tracer) fromCalculation(k *claim) bool {
	readings := k.readings()
	if k.scale > 1 { // the operands may have been typed without it
		readings = append(readings, reading{k.band().times(1 / k.scale), k.scale, true})
	}
	for n, u := range t.calculations {
		for _, r := range readings {
			if !r.holds(math.Abs(u.Result)) || u.Result < 0 && k.direction > 0 && k.unit != plain {
				continue
			}
			status := t.calculation(n)
			if status == arithmetic && t.showsWork(k, u) {
				status = events.Derived
			}
			if k.isQuote() && status != events.Proposed {
				k.excerpt = cmp.Or(k.excerpt, "it is the result of "+u.Expression+", and no price that was quoted")
				continue
			}
			if status != events.Untraced && status != arithmetic {
				k.finding = finding{status, u.ID, u.Expression + " = " + format(u.Result), point{value: u.Result * r.factor}}
				return true
			}
			k.excerpt = "not every number of " + u.Expression + " has a source"
		}
	}
	return false
}

// isQuote reports whether k is given as a value of a bar, which no calculation makes.
func (k *claim) isQuote() bool {
	if k.unit != plain || k.wide.has(cStake) || k.cues.has(cAverage|cOther|cCompare|cLevel|cRange|cPercent) || slices.ContainsFunc(k.label.measures, func(name string) bool { return name != lastPrice }) {
		return false
	}
	if k.cues.has(cOpen|cClose) && k.cues.has(cTo) { // "closed at"
		return true
	}
	return (k.cues.has(cPrice) || k.label.measures != nil) && !k.cues.has(cMove|cShare|cSum) && !slices.ContainsFunc(k.label.words, func(word string) bool { return word != "stock" })
}

// arithmetic is the status of a calculation on constants alone. It says nothing of the world.
const arithmetic = "arithmetic"

// showsWork reports whether k is plainly arithmetic: it is said to be of nothing, or its sentence or the question has the operands.
func (t *tracer) showsWork(k *claim, u *Use) bool {
	if k.label.empty() && !k.cues.has(cField|cMove) && !k.sure && !k.money {
		return true
	}
	shown := NumbersIn(k.words + "\n" + t.question)
	return !slices.ContainsFunc(operandsOf(u.Expression), func(n number) bool { return n.value != 1 && n.value != 100 && !slices.Contains(shown, n.value) })
}

func operandsOf(expression string) (found []number) {
	// Commas here part arguments, and a minus or a slash is no part of a date.
	spaced := strings.NewReplacer(",", " , ", "-", " - ", "/", " / ", "_", "").Replace(expression)
	spaced = strings.NewReplacer("e - ", "e-", "E - ", "e-").Replace(spaced)
	for i := 0; i < len(spaced); i++ {
		if !isDigit(spaced[i]) && (spaced[i] != '.' || !isDigit(at(spaced, i+1))) {
			i += max(0, len(wordAfter(spaced, i))-1)
			if isLetter(spaced[i]) { // log10
				i = digitsEnd(spaced, i+1) - 1
			}
			continue
		}
		operand := token{start: i}
		i = operand.readDigits(spaced) - 1
		found = append(found, operand.number)
	}
	return found
}

// calculation judges the nth calculation by the weakest of its operands.
func (t *tracer) calculation(n int) string {
	if t.judged[n] != "" {
		return t.judged[n]
	}
	status := arithmetic
	for _, operand := range operandsOf(t.calculations[n].Expression) {
		if isConstant(operand.value) {
			continue
		}
		found := t.scaledOperand(operand, n)
		if found == events.Untraced {
			status = found
			break
		}
		if status != events.Proposed {
			status = found
		}
	}
	t.judged[n] = status
	return status
}

// isConstant reports whether v is a count, a power of ten, or a usual number of days.
func isConstant(v float64) bool {
	return v <= 31 && v == math.Trunc(v) || v == math.Pow10(int(math.Round(math.Log10(v)))) ||
		slices.Contains([]float64{0.5, 50, 52, 60, 90, 200, 250, 252, 360, 365}, v)
}

// scaledOperand also reads n as thousands, millions and so on, since 842.6 million is typed into a calculation as 842.6.
func (t *tracer) scaledOperand(n number, before int) string {
	status := t.operand(&n, before)
	if status != events.Untraced || n.digitCount() < 3 {
		return status
	}
	for _, scale := range tableScales {
		if t.inFacts(&claim{value: n.value * scale, step: n.step * scale, scale: 1}, false) {
			return events.Derived
		}
	}
	return status
}

// operand judges a number of the nth calculation. The text's own verdict on it comes first, since that had words to go by.
func (t *tracer) operand(n *number, before int) string {
	b := n.band()
	if n.digitCount() < 3 { // too coarse to be taken for a rounded value
		b = (&number{value: n.value}).band()
	}
	for _, k := range t.claims {
		if k.status != "" && (b.holds(k.value) || k.money && b.holds(k.value/10) || k.unit == percent && (b.holds(k.value/100) || b.holds(1+k.value/100) || b.holds(1-k.value/100))) {
			if k.status == events.Proposed {
				return k.status
			}
			return events.Derived
		}
	}
	for i, u := range t.calculations[:before] {
		if v := math.Abs(u.Result); (b.holds(v) || b.holds(v*100)) && t.calculation(i) != events.Untraced && t.calculation(i) != arithmetic {
			return t.calculation(i)
		}
	}
	if t.inFacts(&claim{number: *n}, false) || n.value < 1 && t.inFacts(&claim{value: n.value * 100, step: n.step * 100, scale: 1, unit: percent}, false) {
		return events.Derived
	}
	if slices.ContainsFunc(t.claims, func(k *claim) bool {
		return k.status == "" && k.unit == plain && k.value == n.value && k.dating == byClause && k.cues.has(cPrice)
	}) {
		return events.Untraced
	}
	if n.digitCount() < 4 {
		b = (&number{value: n.value}).band()
	}
	for _, h := range t.histories {
		if slices.ContainsFunc(h.load().bars, func(day bar) bool { return slices.ContainsFunc(day.values[:], b.holds) }) {
			return events.Derived
		}
	}
	return events.Untraced
}
