package figures

import (
	"slices"
	"strings"
)

// A real number under the wrong name is as false as an invented one. This file
// compares what a figure's words say that it is with what its source says.

// rulesOut reports whether k's words name another measure, owner or period than e's.
func (k *claim) rulesOut(e *entry) bool {
	said := k.said(e)
	if e.row == nil { // the words of prose are less sure than a key
		if overlap(k.context.measures, e.label.measures) || overlap(k.label.words, e.label.words) {
			return false
		}
		isPlain := len(e.label.measures) == 1 && e.label.measures[0] != lastPrice && len(e.label.words) <= 1
		return isPlain && k.namesOther(said, e) ||
			!e.label.empty() && said.shared(e.label) == nil && fitsBetter(label{words: said.words}, e, e.sentence.head())
	}
	// A short percentage that relates two things is no rate that a tool happened to report.
	relates := k.cues.has(cShare|cCompare) && !k.cues.has(cAssert) || k.next != nil && k.next.cues.has(cTo) && k.next.unit == plain
	if relates && k.unit == percent && k.digitCount() < 3 && !k.carried && e.label.isRate() && !overlap(k.context.with(k.topic).measures, e.label.measures) {
		return true
	}
	// A traded price is no average.
	if k.unit == plain && k.cues.has(cPrice) && !k.cues.has(cLevel) && !k.wide.has(cAverage) && k.context.shared(e.label) == nil && overlap(e.label.measures, []string{"moving_average", "ema"}) {
		return true
	}
	// Where a key shows signs, a minus counts.
	if k.sign < 0 && e.value > 0 && slices.ContainsFunc(e.line.head(), func(r *entry) bool { return r.value < 0 }) {
		return true
	}
	rivals := slices.Concat(e.row.head(), e.line.head())
	return k.namesOther(said, e) || fitsBetter(said, e, rivals) || k.misdates(e, rivals)
}

// said is what k is surely said to be, for comparing with e.
func (k *claim) said(e *entry) label {
	said := k.label
	if p := k.before; k.carried {
		isSame := k.unit == p.unit && (k.unit == plain || !k.cues.has(cMove)) || k.unit == plain && k.cues.has(cTo|cFrom)
		isItsChange := k.unit == percent && p.unit == plain && e.row != nil && !k.cues.has(cExtreme|cWindow) && k.spans == nil
		if isSame || isItsChange {
			said = label{measures: k.topic.measures}
		}
	}
	if k.cues.has(cPerShare) && !slices.Contains(e.label.measures, "eps") { // so are a price, a dividend and a book value
		said.measures = slices.DeleteFunc(slices.Clone(said.measures), func(name string) bool { return name == "eps" })
	}
	// Many sentences mention the price, and are about something else.
	if len(said.measures) > 1 || k.unit != plain || !k.cues.has(cClose) && (len(said.words) > 0 || k.cues.has(cField|cLevel|cCompare)) {
		said.measures = slices.DeleteFunc(slices.Clone(said.measures), func(name string) bool { return name == lastPrice })
	}
	if k.unit == plain && (k.scale > 1 || k.money) { // an amount is no margin, and GM may be a company
		said.measures = slices.DeleteFunc(slices.Clone(said.measures), func(name string) bool { return vocabulary().measures[name].isRate })
	}
	if len(said.measures) == 0 && e.row != nil && e.label.isRate() && k.direction != 0 && !k.cues.has(cTo|cFrom) && !overlap(k.context.measures, e.label.measures) {
		said.measures = []string{"return"} // "down 36%" is no volatility
		if k.direction < 0 && (k.label.words != nil || k.wide.has(cExtreme|cHigh|cLow|cDay)) {
			said.measures = append(said.measures, "drawdown", "value_at_risk")
		}
	}
	return said
}

// namesOther reports whether said and e both name measures, and unrelated ones. A margin may stand in a source under its profit.
func (k *claim) namesOther(said label, e *entry) bool {
	if len(said.measures) == 0 || e.label.measures == nil || overlap(said.measures, e.label.measures) ||
		isMadeOf(said.measures, e.label.measures) || isMadeOf(e.label.measures, said.measures) {
		return false
	}
	return (k.unit == plain || !said.isRate() || e.label.isRate()) && (len(said.measures) == 1 || k.label.shared(e.owner) == nil)
}

// isMadeOf reports whether one of the measures is a ratio or a sum of one of parts, whose name then often stands for it.
func isMadeOf(measures, parts []string) bool {
	return slices.ContainsFunc(measures, func(name string) bool {
		m := vocabulary().measures[name]
		return strings.ContainsAny(m.formulas, "/+") && overlap(m.parts(), parts)
	})
}

// fitsBetter reports whether a rival has all the terms of said that e has, and more.
func fitsBetter(said label, e *entry, rivals []*entry) bool {
	own := said.shared(e.terms())
	mayBeNamed := own == nil && e.label.measures != nil && e.label.measures[0] != lastPrice // in words that are not known
	return slices.ContainsFunc(rivals, func(r *entry) bool {
		terms := said.shared(r.terms())
		return len(terms) > len(own) && !slices.ContainsFunc(own, func(term string) bool { return !slices.Contains(terms, term) }) &&
			(r.unit == e.unit || r.label.measures != nil && own == nil) && (e.row != nil || r.line != e.line) && (!mayBeNamed || r.line == e.line)
	})
}

// misdates reports whether k is of another period than e. A measure that is given none is of the latest,
// or of one that the text has just named or has a figure from.
func (k *claim) misdates(e *entry, rivals []*entry) bool {
	if e.date == (date{}) {
		return false
	}
	later := func(r *entry) bool { return r.end() > e.end() }
	// Of the days of a named month, the last is meant.
	means := func(d date) bool {
		return e.mayBe(d) && (k.wide.has(cHigh|cLow|cExtreme|cSometime) || !e.within(d) ||
			!slices.ContainsFunc(rivals, func(r *entry) bool { return later(r) && r.within(d) && e.monthsTo(r) == 0 }))
	}
	switch p := k.before; {
	case slices.ContainsFunc(k.dates, means):
		return false
	case k.carried && k.cues.has(cFrom|cPrevious|cCompare) && k.dating != byClause && k.spans == nil && p.point.entry != nil && p.point.entry.line == e.line:
		return !slices.Contains(k.bases(e.line, p.point.entry, nil), e) && (e.monthsTo(p.point.entry) != 0 || !k.cues.has(cFrom))
	case k.cues.has(cFrom | cSince | cPrevious), k.cues.has(cCompare) && (p == nil || overlap(k.topic.measures, p.topic.measures) || k.dating == byClause):
		return false
	case k.dating == byClause:
		return slices.ContainsFunc(rivals, func(r *entry) bool { return r.date != e.date && slices.ContainsFunc(k.dates, r.within) })
	case k.carried, k.inRow, k.cues.has(cHigh | cLow | cExtreme), k.wide.has(cPrevious | cNext | cSometime), len(k.spans) > 0 && e.label.words == nil,
		k.mentioned != nil && !slices.ContainsFunc(k.mentioned, e.within):
		return false
	}
	p := k.follows
	for n := 0; p != nil && n < maxOperands && (p.point.entry == nil || p.point.entry.date == date{}); n++ {
		p = p.follows
	}
	if (p == nil || p.point.entry == nil || p.point.entry.date == e.date) && (k.direction != 0 || p != nil) { // "the pandemic cut revenue to"
		return false
	}
	return e.label.measures != nil && !slices.ContainsFunc(k.periods, means) &&
		slices.ContainsFunc(rivals, func(r *entry) bool {
			return later(r) && r.symbol == e.symbol && slices.Equal(r.owner.words, e.owner.words)
		})
}

// isOfAnother reports whether e is of a symbol that k's sentence does not mention, while it ties k to another.
func (t *tracer) isOfAnother(k *claim, e *entry) bool {
	short, _, _ := strings.Cut(e.symbol, ".")
	return k.sure && t.bySymbol[e.symbol] != nil && e.symbol != k.symbol && !strings.Contains(k.words, short)
}
